/* A library for a program to load late. Two FLOP a step. */

__attribute__((visibility("default"))) double latePart(long steps) {
    double value = 1;
    for (long i = 0; i < steps; ++i) {
        value = value * 0.999999 + 0.5;
    }
    return value;
}
