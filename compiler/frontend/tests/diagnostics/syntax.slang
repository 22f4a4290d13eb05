// The parser goes on after a mistake, and the checker still sees the rest.

int first() { int a = 1 +; return a; } //~ E0100 expected an expression
int second( { return 1; } //~ E0100
int third()
{
    int a = 1
    return a + second(); //~ E0100 add `;` after this
}
int fourth() { return 09; } //~ E0002 not a valid integer
int fifth() { return 1 @ 2; } //~ E0002 has no meaning
int sixth() { return missing; } //~ E0200
#frobnicate //~ E0003
#define PAIR(a, b) a
static const int one = PAIR(1); //~ E0004 takes 2
