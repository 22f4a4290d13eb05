// The host's growable array. Copies name the same items, as copies of a buffer do. Indexing is a rule of the checker.

[__opaque] struct __Items {}

[__intrinsic(list_create)] __Items __createItems<T>(uint count, T item);
[__intrinsic(list_resize)] void __resizeItems<T>(__Items items, uint count, T item);
[__intrinsic(list_length)] uint __countItems(__Items items);

/// A growable array on the host. Copies name the same items.
struct List<T> : IRWArray<T>
{
    __Items __items = __createItems<T>(0, {});

    __init() {}
    __init<let N : int>(T items[N]) { for (int i = 0; i < N; i++) add(items[i]); }

    property int count { get { return getCount(); } }
    int getCount() { return int(__countItems(__items)); }
    bool isEmpty() { return count == 0; }
    __subscript(int index) -> T { get { return this[index]; } [nonmutating] set { this[index] = newValue; } }

    void resize(uint count, T item) { __resizeItems(__items, count, item); }
    /// Appends an item.
    void add(T item) { resize(count + 1, item); }
    void clear() { resize(0, {}); }
    T getLast() { return this[count - 1]; }

    // One at a time, so that items which hold lists do not share them.
    void resize(uint wanted)
    {
        while (count < wanted) add({});
        resize(wanted, {});
    }

    T removeLast()
    {
        let last = getLast();
        resize(count - 1, last);
        return last;
    }

    /// Removes an item and gives it. The later ones move down.
    T removeAt(int index)
    {
        let removed = this[index];
        for (int i = index + 1; i < count; i++) this[i - 1] = this[i];
        removeLast();
        return removed;
    }

    void insert(int index, T item)
    {
        // A wrong index is a fault before anything has moved.
        add(index == count ? item : this[index]);
        for (int i = count - 1; i > index; i--) this[i] = this[i - 1];
        this[index] = item;
    }

    /// A list with items of its own.
    List<T> copy()
    {
        List<T> other;
        for (int i = 0; i < count; i++) other.add(this[i]);
        return other;
    }
}

extension Device
{
    /// A buffer with a copy of the items.
    RWStructuredBuffer<T> buffer<T>(List<T> items)
    {
        let result = buffer<T>(items.count);
        for (int i = 0; i < items.count; i++) result[i] = items[i];
        return result;
    }
}
