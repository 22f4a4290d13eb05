// An object that is not set, an item past the end and a null pointer are faults.

//TEST:EXECUTABLE(filecheck=OBJECT):-DFAULT=box.value
//TEST:EXECUTABLE(filecheck=ITEM):-DFAULT=list.removeLast()
//TEST:EXECUTABLE(filecheck=POINTER):-DFAULT=*pointer

class Box { int value; }

export int main()
{
    Box box;
    List<int> list;
    int* pointer;
    return FAULT;
}

// OBJECT: error: the object or list is not set
// ITEM: error: index 4294967295 is out of range
// POINTER: error: the pointer is null
