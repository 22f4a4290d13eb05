// Objects and lists are shared by their copies, and freed with the last.

//TEST:EXECUTABLE(filecheck=CHECK):

interface IShape { float area(); }

class Square : IShape
{
    float side = 2;
    bool seen;
    float area() { seen = true; return side * side; }
}

class Link<T>
{
    T value;
    Link<T> next;
    __init(T value, Link<T> next) { this.value = value; this.next = next; }
}

struct Bag { String name; List<int2> items; }

export int main()
{
    let square = new Square();
    let same = square;
    same.side = 3;
    IShape shape = square;
    printf("%g %d %d %d\n", shape.area(), square.seen, same == square, square == new Square());
    // CHECK: 9 1 1 0

    // Long enough that freeing it by recursion would overflow the stack.
    Link<int> chain;
    for (int i = 1; i <= 100000; i++) chain = new Link<int>(i % 7, chain);
    int sum = 0;
    for (var link = chain; link != nullptr; link = link.next) sum += link.value;
    chain = nullptr;
    printf("%d\n", sum);
    // CHECK-NEXT: 300000

    List<int> numbers = { 5, 6, 7 };
    let alias = numbers, separate = numbers.copy();
    alias.add(8);
    numbers.insert(1, 50);
    numbers[0] += numbers.removeAt(2) + numbers.removeLast();
    printf("%d: %d %d %d; %d\n", numbers.count, numbers[0], numbers[1], numbers.getLast(), separate.getCount());
    // CHECK-NEXT: 3: 19 50 7; 3

    List<Bag> bags;
    bags.resize(2);
    bags[1].name = "second";
    bags[1].items.add(int2(1, 2));
    bags[1].items[0].y *= 4;
    printf("%s %d %d\n", bags[1].name, bags[1].items[0].y, bags[0].items.isEmpty());
    // CHECK-NEXT: second 8 1

    let buffer = Device.open().buffer(numbers);
    numbers.clear();
    printf("%u %d %d\n", buffer.getCount(), buffer[1], alias.count);
    // CHECK-NEXT: 3 50 0
    return 0;
}
