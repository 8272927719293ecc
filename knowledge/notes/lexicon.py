"""Finds the words of a vocabulary in English and in both Chinese scripts, in one pass over a line."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Generic, TypeVar

Meaning = TypeVar("Meaning")

# Only the characters that the vocabularies use.
_PAIRS = (
    "與与 個个 箇个 爲为 麼么 義义 於于 產产 倉仓 優优 會会 脩修 關关 內内 寫写 決决 況况 準准 淩凌 憑凭 劃划 則则 "
    "製制 辦办 務务 動动 單单 參参 蔘参 發发 髮发 變变 號号 後后 啓启 週周 賙周 響响 處处 備备 復复 複复 覆复 學学 "
    "牠它 實实 審审 對对 庫库 異异 當当 噹当 錄录 彔录 徑径 憶忆 誌志 態态 總总 戶户 執执 報报 據据 斷断 無无 舊旧 "
    "時时 顯显 暫暂 術术 朮术 機机 權权 條条 來来 標标 覈核 檔档 夢梦 檢检 氣气 沒没 註注 測测 潰溃 滿满 點点 狀状 "
    "現现 癥症 確确 礙碍 筆笔 籤签 簽签 緊紧 級级 線线 細细 終终 經经 結结 統统 續续 網网 揹背 節节 獲获 穫获 補补 "
    "錶表 裝装 覽览 計计 認认 訓训 議议 記记 論论 訪访 證证 証证 評评 識识 試试 話话 詳详 誤误 請请 讀读 敗败 達达 "
    "過过 還还 進进 連连 遺遗 郵邮 鏈链 鍊链 錯错 鍵键 長长 問问 閒闲 閑闲 間间 險险 項项 顧顾 題题 風风 驗验 驟骤 "
    "畫划 啟启 為为"
)
_SIMPLIFIED = {pair[0]: pair[1] for pair in _PAIRS.split()} | {"’": "'"}
_TRADITIONAL = re.compile(f"[{''.join(_SIMPLIFIED)}]")


def folded(text: str) -> str:
    """The spelling that vocabularies are written in: lower case and simplified."""
    return text.lower() if text.isascii() else _TRADITIONAL.sub(lambda match: _SIMPLIFIED[match[0]], text.lower())


class Lexicon(Generic[Meaning]):
    """Each meaning has whole English words and Chinese words or signs, as patterns with white space between them.

    `_` stands for a space. The leftmost match wins and then the earliest pattern, so "not fixed" hides "fixed".
    """

    def __init__(self, words: Mapping[Meaning, tuple[str, str]]) -> None:
        english = {meaning: _choice(pair[0]) for meaning, pair in words.items()}
        chinese = {meaning: _choice(pair[1]) for meaning, pair in words.items()}
        # One flat choice without groups is several times faster than a named group for each meaning.
        in_english = rf"\b(?=\w)(?:{'|'.join(english.values())})\b"
        self._any = re.compile(f"({in_english}|(?![ A-Za-z])(?:{'|'.join(chinese.values())}))", re.ASCII)
        self._each = {
            meaning: re.compile(rf"(?:{english[meaning]})\b|{chinese[meaning]}", re.ASCII) for meaning in words
        }
        self._meaning = lru_cache(maxsize=4096)(self._look_up)

    def find(self, text: str) -> list[Meaning]:
        """The meanings in folded text, in order."""
        return [self._meaning(word) for word in self._any.findall(text)]

    def split(self, text: str) -> tuple[list[Meaning], str]:
        """The meanings, and the rest of the text."""
        parts = self._any.split(text)
        return [self._meaning(word) for word in parts[1::2]], " ".join(parts[::2])

    def _look_up(self, word: str) -> Meaning:
        return next(meaning for meaning, pattern in self._each.items() if pattern.fullmatch(word))


def _choice(words: str) -> str:
    return "|".join(words.split()).replace("_", " ") or "(?!)"
