"""Finds the words of a vocabulary in English and in both Chinese scripts, in one pass over a line."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Generic, TypeVar

Meaning = TypeVar("Meaning")

# Only the characters that the vocabularies use.
_PAIRS = (
    "決决 辦办 問问 題题 敗败 錯错 誤误 風风 險险 訓训 經经 驗验 復复 複复 計计 劃划 畫划 後后 續续 處处 進进 確确 "
    "認认 證证 關关 鍵键 產产 項项 務务 記记 錄录 誌志 總总 結结 狀状 態态 顧顾 檢检 無无 沒没 異异 報报 時时 間间 "
    "鏈链 連连 網网 徑径 來来 當当 優优 級级 學学 習习 穫获 獲获 遺遗 發发 現现 礙碍 啟启 動动 創创 寫写 刪删 "
    "裝装 過过 遷迁 佈布 線线 實实 測测 試试 還还 戶户 請请 權权 與与 說说 備备 註注 內内 點点 統统 議议 規规 則则 "
    "況况 話话 會会 對对 憶忆 週周 運运 護护 檔档 參参 見见 論论 採采 選选 暫暂 閒闲 斷断 潰溃 載载 補补 舊旧 裡里 "
    "這这 個个 們们 為为 將将 數数 據据 資资 訊讯 術术 業业 長长 緊紧 躍跃 標标 夢梦 預预 慮虑 邊边 覽览 準准 "
    "執执 詳详 細细 節节 範范 碼码 稱称 類类 歸归 匯汇 彙汇 變变 機机 並并 緩缓 開开 輸输 環环 絕绝 給给 應应 該该"
)
_SIMPLIFIED = {ord(pair[0]): pair[1] for pair in _PAIRS.split()} | {ord("’"): "'"}


def folded(text: str) -> str:
    """The spelling that vocabularies are written in: lower case and simplified."""
    return text.lower() if text.isascii() else text.lower().translate(_SIMPLIFIED)


class Lexicon(Generic[Meaning]):
    """Each meaning has whole English words and Chinese words or signs, as patterns with white space between them.

    `_` stands for a space. Where two patterns start at the same place the earlier wins, so "not fixed" can hide "fixed".
    """

    def __init__(self, words: Mapping[Meaning, tuple[str, str]]) -> None:
        english = {meaning: _choice(pair[0]) for meaning, pair in words.items()}
        chinese = {meaning: _choice(pair[1]) for meaning, pair in words.items()}
        # One flat choice without groups is several times faster than a named group for each meaning.
        in_english = rf"\b(?:{'|'.join(english.values())})\b"
        self._ascii = re.compile(in_english, re.ASCII)
        self._any = re.compile(f"{in_english}|{'|'.join(chinese.values())}", re.ASCII)
        self._each = {
            meaning: re.compile(rf"(?:{english[meaning]})\b|{chinese[meaning]}", re.ASCII) for meaning in words
        }
        self._meaning = lru_cache(maxsize=4096)(self._look_up)

    def find(self, text: str) -> list[Meaning]:
        """The meanings in folded text, in order."""
        return [self._meaning(word) for word in (self._ascii if text.isascii() else self._any).findall(text)]

    def without(self, text: str) -> str:
        return self._any.sub(" ", text)

    def _look_up(self, word: str) -> Meaning:
        return next(meaning for meaning, pattern in self._each.items() if pattern.fullmatch(word))


def _choice(words: str) -> str:
    return "|".join(words.split()).replace("_", " ") or "(?!)"
