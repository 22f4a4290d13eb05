// A value keeps what it was when it was read, and a reference reaches any kind of place.

//TEST:EXECUTABLE(filecheck=CHECK):

struct Flags { bool on; bool2 pair; }
struct Big { int cells[40]; String label; }

static Big kept;
static int counter = 5;

void toggle(inout bool flag) { flag = !flag; }
void swap(inout int a, inout int b) { let old = a; a = b; b = old; }
int bump() { return ++counter; }

int overwrite(Big before, inout Big target)
{
    target.cells[0] = 9;
    target.label = "new";
    return before.cells[0];
}

int overwriteKept(Big before)
{
    kept.cells[0] = 8;
    return before.cells[0];
}

export int main()
{
    int a = 1;
    int sum = a + a++ + a;
    int late = counter * 100 + bump();
    printf("%d %d\n", sum, late);
    // CHECK: 4 506

    Big big;
    big.cells[0] = 1;
    big.label = "old";
    let copy = big;
    kept = big;
    printf("%d %d %s %s\n", overwrite(big, big), overwriteKept(kept), copy.label, big.label);
    // CHECK-NEXT: 1 1 old new

    kept.cells[1] = 2;
    swap(kept.cells[0], kept.cells[1]);
    printf("%d %d\n", kept.cells[0], kept.cells[1]);
    // CHECK-NEXT: 2 8

    let flags = Device.open().buffer<Flags>(2);
    Flags local = { false, bool2(true, false) };
    toggle(local.on);
    toggle(local.pair.x);
    flags[0] = local;
    toggle(flags[1].pair[a - 1]);
    printf("%d %d %d %d\n", int(flags[0].on), int(flags[0].pair.x), int(flags[1].pair.x), int(flags[1].pair.y));
    // CHECK-NEXT: 1 0 0 1

    int total = 0;
    let first = a;
    for (int i = 0; i < 6; i++)
    {
        a += 10;
        switch (i)
        {
        case 0: continue;
        case 1:
        case 2: total += first; break;
        default: total += 100;
        }
        if (i == 4) break;
    }
    printf("%d %d\n", total, a);
    // CHECK-NEXT: 204 52
    return 0;
}
