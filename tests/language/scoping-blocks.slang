// Blocks that an engine's macros expand to, and a result type that has no name.

//TEST:INTERPRET(filecheck=CHECK):

__ignored_block { tags { opaque, two sided } }

struct Counter
{
    __transparent_block { int count; int twice() { return 2 * count; } }
}

func split(int value) -> struct { int tens, ones; } { return { value / 10, value % 10 }; }

void main()
{
    __ignored_block { not code }
    __transparent_block { Counter counter = { 21 }; }
    let digits = split(counter.twice());
    printf("%d %d\n", digits.tens, digits.ones);
    // CHECK: 4 2
}
