"""Separates the words that a person typed from what they pasted, and puts them in one spelling."""

import re
import unicodedata
from dataclasses import dataclass

# People write before and after what they paste, so a long message is read from both ends.
HEAD, TAIL = 1500, 500
MOST_CHARACTERS = 50_000

HAN = re.compile(r"[\u4e00-\u9fff]")
_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.S)
_FAILURE = re.compile(
    r"\w(?:Error|Exception)\b|\b(?:[Ee]rror|ERROR|[Ff]atal|panic)(?:\[\w+\]| [A-Z]+\d+)?:|\bFAIL(?:ED)?\b"
    r"|Traceback \(|command not found|No such file or|Permission denied|[Ff]ailed to \w|exit (?:code|status) [1-9]"
    r"|\bERR(?:OR|!)|Uncaught |Segmentation fault|\b[45]\d\d \([A-Z]|\*\*\* \[|✗|✘|❌"
)
_PASTED_LINE = re.compile(
    r"""(?:[>$❯➜│|]\s|at\ \S+.*:\d|File\ "|\[?\d\d(?:\d\d-\d\d-|:\d\d:)\d\d|Traceback\ \(|npm\ (?:ERR|WARN)
    |\[?(?:INFO|DEBUG|WARN(?:ING)?|ERROR|FAIL(?:ED)?)\b|(?:---|===)|(?:Uncaught\ )?[\w.]+(?:Error|Exception):
    |.*(?:[{}]|[)\]'"];|\),)$|def\ \w+\(|(?:const|let|var)\ \w+\ =|(?:import|from)\ [\w.]+(?:$|\ import|\ as))""",
    re.X,
)
_IMAGE = re.compile(r"\[image[^\]\n]{0,200}\]")
_QUOTED = re.compile(
    r"""`[^`\n]{1,200}`|"[^"\n]{1,200}"|“[^”\n]{1,200}”|「[^」\n]{1,200}」
    |https?://[!-~]+|(?<![!-~])@[!-~]+|(?<![\w./~-])[\w.~-]*/[\w.-]+[/.][\w./-]+""",
    re.A | re.X,
)
# Only the traditional characters that are common in talk about software.
_PAIRS = """
這这 個个 們们 為为 爲为 麼么 麽么 嗎吗 還还 沒没 對对 錯错 誤误 應应 該该 說说 請请 幫帮 會会 現现 樣样 試试 測测
問问 題题 壞坏 無无 顯显 見见 開开 關关 啟启 動动 執执 運运 報报 敗败 變变 點点 擊击 頁页 畫画 後后 來来 裡里 裏里
過过 剛刚 經经 發发 覺觉 實实 際际 確确 認认 繼继 續续 謝谢 讚赞 決决 終终 於于 歡欢 滿满 順顺 換换 刪删 復复 複复
雜杂 簡简 單单 寫写 讀读 檔档 數数 據据 設设 計计 參参 項项 碼码 編编 譯译 載载 連连 線线 網网 亂乱 醜丑 難难 慮虑
別别 讓让 給给 從从 與与 並并 舊旧 準准 議议 辦办 斷断 東东 長长 時时 間间 處处 產产 結结 構构 類类 條条 幾几 兩两
種种 選选 擇择 務务 圖图 標标 顏颜 體体 輸输 傳传 遞递 錄录 記记 檢检 驗验 證证 釋释 總总 瞭了 當当 嘗尝 損损 丟丢
遺遗 棄弃 銷销 滾滚 狀状 態态 異异 潰溃 閃闪 遲迟 遠远 僅仅 須须 夠够 號号 環环 庫库 絡络 腳脚 郵邮 匯汇 劃划 規规
範范 優优 壓压 縮缩 隱隐
"""
_SPELLING = str.maketrans(
    {pair[0]: pair[1] for pair in _PAIRS.split()} | {"'": "", "\u2019": "", "。": ". ", "、": ","}
)


@dataclass(frozen=True, slots=True)
class Typed:
    words: str
    """In lower case and simplified characters, without apostrophes. `_` stands for code, a path or a quotation."""
    has_pasted_failure: bool


def _ends(text: str, head: int, tail: int) -> str:
    return text if len(text) <= head + tail else f"{text[:head]}\n{text[-tail:]}"


def without_code_blocks(message: str) -> str:
    """The message as typed, cut to length, with a note in place of each fenced block."""

    def note(block: re.Match[str]) -> str:
        return "[pasted error]" if _FAILURE.search(_ends(block[0], HEAD, TAIL)) else "[pasted code or output]"

    return _ends(_BLOCK.sub(note, _ends(message, MOST_CHARACTERS, TAIL)), HEAD, TAIL).strip()


def read_message(message: str) -> Typed:
    message = _ends(message, MOST_CHARACTERS, TAIL)
    prose = _ends(_BLOCK.sub("\n", message), HEAD, TAIL)
    lines = [line for line in prose.splitlines() if HAN.search(line) or not _PASTED_LINE.match(line.strip())]
    words = unicodedata.normalize("NFKC", "\n".join(lines)).lower()
    words = _QUOTED.sub(" _ ", _IMAGE.sub(" ", words))
    lines = [" ".join(line.split()) for line in words.translate(_SPELLING).splitlines()]
    return Typed("\n".join(filter(None, lines)), bool(_FAILURE.search(_ends(message, HEAD, TAIL))))


def phrases(english: str = "", chinese: str = "") -> re.Pattern[str]:
    """One pattern from alternatives, with a line break standing for `|`. English ones match whole words."""

    def joined(alternatives: str) -> str:
        return "|".join(line.strip() for line in alternatives.strip().splitlines())

    # With re.A a Chinese character ends an English word, as it must in mixed text.
    return re.compile("|".join(filter(None, [english and rf"\b(?:{joined(english)})\b", joined(chinese)])), re.A)
