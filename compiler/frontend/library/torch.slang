// What `[TorchEntryPoint]` functions use. The default device is that of the call's tensors.

[__intrinsic(buffer_create)] __TensorElements<T> __allocateElements<T>(Device device, uint count);

#define ALLOC(params, ...) static This alloc params { return __allocate(__VA_ARGS__); }

struct TorchTensor<T>
{
    TensorView<T> __view;

    EACH_SHAPE(ALLOC)
    SHAPE_OF(__view)

    static This zerosLike<U>(TorchTensor<U> other)
    {
        return __allocate(other.dims(), other.size(0), other.size(1), other.size(2), other.size(3), other.size(4));
    }

    static This emptyLike<U>(TorchTensor<U> other) { return zerosLike(other); }

    TensorView<T> getView() { return __view; }
    T* data_ptr() { return __view.data_ptr(); }

    void fillZero() { fillValue(__zero<T>()); }

    void fillValue(T value)
    {
        let view = __view;
        __GPU_FOREACH(Device.open(), uint3(size(0) * size(1) * size(2) * size(3) * size(4), 1, 1), LAMBDA(uint3 id) {
            if (view.dims() <= 1)
            {
                view[id.x] = value;
                return;
            }
            let d = id.x / view.size(4);
            let c = d / view.size(3);
            let b = c / view.size(2);
            view[b / view.size(1), b % view.size(1), c % view.size(2), d % view.size(3), id.x % view.size(4)] = value;
        });
    }

    static This __allocate(uint rank, uint a, uint b, uint c, uint d, uint e)
    {
        // A count that does not fit saturates, and no buffer may be that long.
        let elements = __allocateElements<T>(Device.open(), uint(double(a) * b * c * d * e));
        return This(TensorView<T>.__dense(elements, rank, a, b, c, d, e));
    }
}

extension<T> TensorView<T>
{
    __implicit_conversion __init(TorchTensor<T> tensor) { this = tensor.__view; }
}

void syncTorchCudaStream() { Device.open().wait(); }
