#include <vector>

namespace slang {

// Slang's `List`, or an object of a class, which is a list of one item. Copies name the same items.
class List {
    struct Items {
        uint length = 0;
        size_t references = 1;
        Items* next_to_free = nullptr;
        virtual ~Items() = default;
    };

    template <class T> struct ItemsOf : Items {
        std::vector<T> items;
    };

    Items* shared = nullptr;

    Items& get(const char* where) const {
        if (!shared) throw Fault(SLANG_ERROR_RANGE, "the object or list is not set", where);
        return *shared;
    }

    // Frees a chain of objects in a loop, since recursion would overflow the stack on a long one.
    static void release(Items* items) {
        static thread_local Items* pending;
        static thread_local bool is_freeing;
        items->next_to_free = std::exchange(pending, items);
        if (std::exchange(is_freeing, true)) return;
        while (pending) delete std::exchange(pending, pending->next_to_free);
        is_freeing = false;
    }

public:
    List() = default;
    List(const List& other) : shared(other.shared) { if (shared) shared->references++; }
    List(List&& other) noexcept : shared(std::exchange(other.shared, nullptr)) {}
    List& operator=(List other) noexcept { std::swap(shared, other.shared); return *this; }
    ~List() { if (shared && --shared->references == 0) release(shared); }

    template <class T> static List create(uint count, const T& item, const char* where) {
        List list;
        list.shared = new ItemsOf<T>;
        list.resize(count, item, where);
        return list;
    }

    template <class T> void resize(uint count, const T& item, const char* where) const {
        try {
            static_cast<ItemsOf<T>&>(get(where)).items.resize(count, item);
        } catch (const std::bad_alloc&) {
            throw Fault(SLANG_ERROR_ALLOCATION, "there is no memory for a list of " + std::to_string(count) + " items", where);
        }
        shared->length = count;
    }

    uint length(const char* where) const { return get(where).length; }
    bool is(const List& other) const { return shared == other.shared; }

    template <class T> T& item(uint index, const char* where) const {
        check_index(index, length(where), where);
        return static_cast<ItemsOf<T>*>(shared)->items[index];
    }
};

} // namespace slang
