"""Brings text to the one spelling that patterns are written in: half-width, lower case, simplified, uncontracted."""

import unicodedata

from relay.base.patterns import compiled

HAN = "\u3400-\u9fff"

# The characters common in chat about work, not a full conversion.
_TRADITIONAL_AND_SIMPLIFIED = """
後后 別别 彆别 從从 現现 開开 來来 將将 遠远 總总 統统 規规 則则 條条 記记 請请 務务 須须 應应 該该 許许 準准 嚴严
絕绝 儘尽 盡尽 優优 這这 個个 們们 麼么 麽么 嗎吗 樣样 種种 裡里 裏里 誰谁 為为 爲为 說说 講讲 過过 幾几 調调 訴诉
對对 錯错 誤误 還还 沒没 會会 給给 讓让 幫帮 發发 髮发 寫写 讀读 聽听 見见 問问 題题 報报 週周 價价 單单 郵邮 標标
號号 圖图 檔档 碼码 測测 試试 數数 據据 庫库 戶户 復复 覆复 複复 訊讯 結结 論论 內内 簡简 體体 語语 詞词 彙汇 匯汇
稱称 簽签 註注 處处 連连 鏈链 網网 頁页 鍵键 時时 間间 點点 鐘钟 長长 動动 確确 認认 審审 刪删 換换 轉转 備备 倉仓
併并 並并 線线 佈布 環环 變变 級级 權权 設设 計计 劃划 畫画 議议 紀纪 錄录 誌志 稅税 幣币 額额 錢钱 費费 買买 賣卖
訂订 貨货 購购 帳账 賬账 財财 產产 專专 業业 術术 項项 經经 驗验 證证 檢检 導导 闆板 師师 媽妈 爺爷 寶宝 貝贝 兒儿
親亲 愛爱 謝谢 氣气 緊紧 擔担 著着 鬧闹 緒绪 飯饭 覺觉 傘伞 車车 機机 電电 話话 腦脑 視视 頻频 歡欢 厭厌 煩烦 囉啰
廢废 編编 亂乱 隨随 歎叹 嘆叹 頭头 無无 與与 於于 當当 暫暂 剛刚 實实 際际 緣缘 關关 係系 繫系 聯联 擾扰 帶带 貼贴
傳传 遞递 達达 進进 運运 邊边 選选 擇择 遲迟 違违 適适 縮缩 組组 細细 詳详 終终 續续 維维 綠绿 紅红 藍蓝 顏颜 類类
預预 顯显 顧顾 風风 區区 華华 國国 歐欧 學学 習习 書书 東东 兩两 萬万 億亿 雙双 隻只 衹只 祇只 夠够 僅仅 輸输 載载
較较 軟软 辦办 歸归 屬属 層层 廣广 張张 陳陈 劉刘 楊杨 黃黄 趙赵 吳吴 孫孙 馬马 鄭郑 羅罗 鄧邓 蕭萧 葉叶 蘇苏 盧卢
賴赖 馮冯 韓韩 陸陆 員员 團团 隊队 廠厂 場场 決决 況况 減减 滿满 潔洁 狀状 態态 慣惯 憶忆 懷怀 戲戏 掃扫 採采 擊击
擬拟 攝摄 敗败 斷断 構构 樓楼 欄栏 歷历 曆历 殺杀 煙烟 熱热 燈灯 獨独 異异 療疗 醫医 藥药 監监 禮礼 穩稳 競竞 筆笔
節节 範范 約约 純纯 紙纸 練练 績绩 繼继 羣群 聲声 職职 脈脉 腳脚 臨临 舊旧 補补 裝装 製制 覽览 觀观 訓训 評评 詢询
誇夸 課课 談谈 諾诺 識识 譯译 護护 負负 責责 資资 質质 輕轻 輯辑 釋释 銷销 鎖锁 鍛锻 鍊炼 門门 閉闭 閱阅 陣阵 險险
隱隐 離离 難难 雜杂 響响 順顺 願愿 飲饮 餓饿 館馆 髒脏 麵面 齊齐 壓压 執执 塊块 壞坏 參参 啟启 喫吃 嚇吓 傷伤 偵侦
側侧 儲储 創创 勞劳 勝胜 協协 卻却 叢丛 尋寻 幹干 徑径 慮虑 掛挂 揀拣 歲岁 盤盘 臺台 妳你 祢你 儀仪 圓圆 擺摆 頂顶
徵征 獲获 鈕钮 廳厅 圍围 屆届 謹谨 嘍喽 樂乐 讚赞 剎刹 討讨
"""
_FOLDED = str.maketrans(
    {pair[0]: pair[1] for pair in _TRADITIONAL_AND_SIMPLIFIED.split()} | {"’": "'", "‘": "'", "\u200b": ""}
)
_CONTRACTION = r"(?<=[a-z])(?:n't|'(?:ll|re|ve|m|d|s))\b"
_SPELT_OUT = {"n't": "nt", "'ll": " will", "'re": " are", "'ve": " have", "'m": " am", "'d": " would", "'s": "s"}
_SHORTHAND = {
    "you": "u|ya",
    "your": "ur",
    "you are": "youre",
    "i am": "im",
    "i have": "ive",
    "please": "pls|plz|plse|pleas|kindly",
    "dont": "do not|don t|dun|dnt|donot|dotn",
    "always": "allways|alway|alwasy|alaways",
    "never": "nvr|neevr",
    "anymore": "any more",
    "every time": "everytime",
    "from now on": "(?:form|frm) now on|from nowon|from now onwards?",
    "going forward": "going (?:fwd|forwards)",
    "tomorrow": "tmrw?|tomorow",
    "next": "nxt",
    "before": "b4|befor",
    "without": "w/o",
    "with": "w/(?= ?[a-z])",
    "should": "shld|shd",
    "remember": "rember|remmember",
    "stop": "stpo|sotp",
    "whenever": "when ever",
    "cant": "cannot|can not",
    "i would": "id(?= (?:rather|like|prefer|appreciate))",
}
_ANY_SHORTHAND = rf"(?a)\b(?:{'|'.join(f'({short})' for short in _SHORTHAND.values())})\b"
_LONGHAND = list(_SHORTHAND)
# The words that decide a verdict, with an inner letter dropped or two of them swapped.
_MISTYPED = {
    word[:at] + slip + word[at + 2 :]: word
    for word in ("always", "never", "every", "before", "forward", "future", "whenever", "anymore", "should", "without")
    for at in range(1, len(word) - 2)
    for slip in (word[at], word[at + 1], word[at + 1] + word[at])
}


def folded(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).lower().translate(_FOLDED)
    text = compiled(_CONTRACTION).sub(lambda found: _SPELT_OUT[found[0]], text)
    text = compiled("[a-z]{4,}").sub(lambda word: _MISTYPED.get(word[0], word[0]), text)
    return compiled(_ANY_SHORTHAND).sub(lambda found: _LONGHAND[(found.lastindex or 1) - 1], text)
