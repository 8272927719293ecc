import threading

from relay.base import priority as module


def test_a_job_pauses_until_the_delivery_is_over(monkeypatch):
    monkeypatch.setattr(module, "_MAX_PAUSE_SECONDS", 60)
    priority = module._Priority()
    job = threading.Thread(target=priority.give_way, daemon=True)
    priority.take()
    job.start()
    job.join(0.05)
    assert job.is_alive()
    priority.release()
    job.join(30)
    assert not job.is_alive()


def test_a_job_that_the_delivery_waits_for_goes_on_and_so_does_one_in_a_burst(monkeypatch):
    priority = module._Priority()

    def goes_on():
        priority.take()
        job = threading.Thread(target=priority.give_way, daemon=True)
        job.start()
        job.join(30)
        priority.release()
        return not job.is_alive()

    assert goes_on()
    monkeypatch.setattr(module, "_MAX_PAUSE_SECONDS", 600)
    monkeypatch.setattr(module, "_MIN_GAP_SECONDS", 600)
    assert goes_on()
