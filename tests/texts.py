"""Generated texts whose class shows in their words."""

import numpy as np
import pandas as pd

TOPICS = {
    "latin": (
        "Unsubscribe winner prize casino lottery bonus",
        "meeting agenda minutes budget report deadline",
        "parcel courier delivery tracking customs address",
        "the please your today about with from this have again soon maybe",
    ),
    "chinese": (
        "中奖 彩票 赌场 奖金 免费 优惠",
        "会议 议程 预算 报告 记录 期限",
        "包裹 快递 派送 海关 地址 物流",
        "请 你的 今天 关于 我们 这个 已经 再次 可能 马上",
    ),
    "hindi": (
        "इनाम लॉटरी जीत मुफ़्त छूट जुआ",
        "बैठक बजट रिपोर्ट कार्यसूची विवरण समय",
        "पार्सल डाक पता वितरण सीमा गाड़ी",
        "कृपया आपका आज बारे साथ यह फिर जल्दी शायद हम",
    ),
}
CLASSES = np.array(["spam", "work", "post"])


def messages(n=300, noise=0.05, seed=0, script="latin"):
    """A table of `text` and `label`, and which labels are wrong."""
    rng = np.random.default_rng(seed)
    *topics, common = (words.split() for words in TOPICS[script])
    truth, wrong, space = np.arange(n) % 3, rng.random(n) < noise, "" if script == "chinese" else " "
    texts = [space.join(rng.permutation([*rng.choice(topics[k], 2), *rng.choice(common, 5)])) for k in truth]
    return pd.DataFrame({"text": texts, "label": CLASSES[(truth + wrong * rng.integers(1, 3, n)) % 3]}), wrong
