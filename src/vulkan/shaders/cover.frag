// For draws that only write a constant depth or stencil.
void main() {}
