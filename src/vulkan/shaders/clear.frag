// Writes a constant of type TEXEL to colour slot SLOT.
uniform TEXEL constants;
layout(location = SLOT) out TEXEL color;

void main() {
    color = constants;
}
