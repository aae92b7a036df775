"""Write made-up tickets for the tutorial: make_tickets.py FOLDER

A model wrote these fragments, and the script shuffles them together. No real person is in them.
"""

import random
import sys
from pathlib import Path

from textcnn.data.output.new_table import write_table

# A class: what a ticket is about, and what is wrong with it
TOPICS = {
    "物流": (
        "快递 包裹 物流信息 配送员 驿站 运单 发货时间 快件",
        "一直没到 三天没更新 送错了地址 卡在中转站 没人派送 显示签收却没收到 被退回了 太慢了",
    ),
    "质量": (
        "外壳 拉链 屏幕 鞋底 面料 电池 按键 杯盖",
        "用两天就裂了 掉色严重 有一股怪味 做工粗糙 已经生锈 有划痕 一碰就坏 和图片不符",
    ),
    "退款": (
        "退款 差价 押金 运费 货款 退的钱 余额 赔付",
        "还没到账 少退了一半 申请被驳回 迟迟不审核 退到了别的卡 扣了手续费 金额不对 要等多久",
    ),
    "账号": (
        "密码 验证码 登录 账号 绑定手机 实名认证 用户名 人脸识别",
        "总是失败 收不到 被冻结了 改不了 提示异常 忘记了 被别人盗用 一直报错",
    ),
}
NEW_TOPIC = {
    "直播": (
        "直播间 主播 弹幕 连麦 福袋 打赏 回放 秒杀链接",
        "画面卡顿 突然黑屏 声音延迟 抢不上 刷不出来 老是掉线 被禁言 虚假抽奖",
    ),
}
OPENINGS = (
    "你好， 请问 麻烦看下， 客服在吗， 我想问下， 反馈一下， "
    "又是这样， 真无语， 第二次来问了， 帮忙查查， 急， 跟你们说一声，"
)
TIMES = "昨天 今天早上 上周 这次 刚才 前几天 周末 月初 昨晚 中午 节前 最近"
ENDINGS = (
    "，请尽快处理 ，怎么回事 ，给个说法 ，谢谢 ，我该怎么办 ，能解决吗 "
    "，等你们回复 ，太耽误事了 ，麻烦了 ，有人管吗 ，很失望 ，盼答复"
)
VAGUE_SHARE = 0.03  # of tickets that don't say what they are about


def ticket(generator: random.Random, topics: dict[str, tuple[str, str]]) -> tuple[str, str]:
    label = generator.choice(list(topics))
    subject = (
        ("那个 东西 订单", "有问题 不太对 不行")
        if generator.random() < VAGUE_SHARE
        else topics[label]
    )
    return "".join(
        generator.choice(part.split()) for part in (OPENINGS, TIMES, *subject, ENDINGS)
    ), label


def main(folder: Path) -> None:
    generator = random.Random(0)
    tickets, ordinary = ([ticket(generator, TOPICS) for _ in range(rows)] for rows in (2_500, 300))
    later = [ticket(generator, NEW_TOPIC if row % 2 else TOPICS) for row in range(400)]
    write_table(folder / "tickets.csv", ["反馈内容", "分类"], tickets)
    numbered = [(f"T-{at}", *row) for at, row in enumerate(ordinary + later, 1001)]
    for name, rows in (("ordinary", numbered[:300]), ("later", numbered[300:])):
        write_table(folder / f"{name}.csv", ["id", "反馈内容"], (row[:2] for row in rows))
        closed = ((number, label) for number, _, label in rows[: len(rows) * 3 // 4])
        write_table(folder / f"{name}-closed.csv", ["工单号", "最终分类"], closed)
    write_table(folder / "answers.csv", ["反馈内容", "分类"], ordinary + later)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
