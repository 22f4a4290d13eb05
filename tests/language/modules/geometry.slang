// Imported by importer.slang.

module geometry;

__include geometry_parts;

public interface IWeight { static int weight(); }
extern static const int kScale = 1;
extern struct Chosen : IWeight;

public struct Square { public int side; }
public int area(Square square) { return square.side * square.side * kScale; }
public int chosenWeight() { return Chosen.weight(); }
int hidden() { return 4; }
