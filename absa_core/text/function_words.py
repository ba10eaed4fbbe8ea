"""Words that name nothing, so that no target starts or ends with one."""

_ENGLISH = (
    "a an the this that these those my your his her its our their some any all both each every "
    "i me we us you he him she it they them what which who "
    "am is are was were be been being do does did has have had would could should "
    "and or but nor so if as because than then of to for at by from with about "
    "not no very too really also just n't 's 're 've 'll 'd 'm"
)
_CHINESE = (
    "的 地 得 了 着 过 吧 呢 啊 呀 吗 嘛 哦 啦 很 太 挺 真 非常 比较 特别 有点 最 更 都 也 还 就 "
    "又 才 不 没 没有 是 有 在 和 与 及 或 但 但是 而且 就是 还是 我 你 他 她 它 我们 你们 他们 "
    "这 那 这个 那个 一个 个 给 把 被 对"
)
FUNCTION_WORDS = frozenset(_ENGLISH.split() + _CHINESE.split())
