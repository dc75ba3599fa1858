/* Loop nests of known shape. A function's name ends in the depth of its deepest loop. A mark is an
 * instruction that holds the depth at which it stands in the source. */

#include <stdlib.h>

#define MARK(depth) __asm__ volatile("movl $0x5A5A00 + " #depth ", %%r11d" ::: "r11")

void consume(int value);

float straight_0(float a, float b) { return a > b ? a * b : a + b; }

void scale_1(float* restrict y, const float* restrict x, int n) {
    for (int i = 0; i < n; ++i) {
        y[i] = 2 * x[i];
    }
}

void siblings_1(int n, int m) {
    for (int i = 0; i < n; ++i) {
        MARK(1);
    }
    for (int i = 0; i < m; ++i) {
        consume(i);
    }
}

int skipping_1(const int* values, int n) {
    int sum = 0;
    for (int i = 0; i < n; ++i) {
        MARK(1);
        if (values[i] < 0) {
            consume(i);
            continue;
        }
        if (values[i] == 77) {
            break;
        }
        sum += values[i];
    }
    return sum;
}

void passes_2(float* restrict y, const float* restrict x, int n, long passes) {
    for (long pass = 0; pass < passes; ++pass) {
        for (int i = 0; i < n; ++i) {
            y[i] += 0.5F * x[i];
        }
        __asm__ volatile("" ::: "memory");
    }
}

void triangle_2(double* restrict y, const double* restrict a, int n) {
    for (int i = 0; i < n; ++i) {
        for (int j = 0; j < i; ++j) {
            y[i] -= a[i * n + j] * y[j];
        }
    }
}

void quantised_2(int* restrict out, const signed char* a, const signed char* b, int rows, int n) {
    for (int row = 0; row < rows; ++row) {
        int sum = 0;
        for (int i = 0; i < n; ++i) {
            sum += a[row * n + i] * b[i];
        }
        out[row] = sum;
    }
}

void matmul_3(float* restrict c, const float* restrict a, const float* restrict b, int n) {
    for (int i = 0; i < n; ++i) {
        for (int k = 0; k < n; ++k) {
            for (int j = 0; j < n; ++j) {
                c[i * n + j] += a[i * n + k] * b[k * n + j];
            }
        }
    }
}

void marked_4(int a, int b, int c, int d) {
    for (int i = 0; i < a; ++i) {
        MARK(1);
        for (int j = 0; j < b; ++j) {
            MARK(2);
            for (int k = 0; k < c; ++k) {
                MARK(3);
                for (int l = 0; l < d; ++l) {
                    MARK(4);
                }
            }
        }
        for (int j = 0; j < d; ++j) {
            MARK(2);
        }
    }
}

/* The loops in the cases are found only through the jump table. */
void dispatch_3(const int* codes, int n) {
    for (int i = 0; i < n; ++i) {
        switch (codes[i]) {
        case 0:
            consume(1);
            break;
        case 1:
            for (int j = 0; j < codes[i + 1]; ++j) {
                MARK(2);
            }
            break;
        case 2:
            MARK(1);
            __attribute__((fallthrough));
        case 3:
            consume(n);
            break;
        case 4:
            for (int j = 0; j < codes[i + 2]; ++j) {
                for (int k = 0; k < codes[j]; ++k) {
                    MARK(3);
                }
                consume(j);
            }
            break;
        case 5:
            consume(i * 7);
            consume(i);
            break;
        default:
            MARK(1);
        }
    }
}

/* Whatever follows a call that never returns is not its successor. */
void asserting_2(const int* values, int n, int m) {
    for (int i = 0; i < n; ++i) {
        if (values[i] == 13) {
            exit(values[i + 1]);
        }
        for (int j = 0; j < m; ++j) {
            if (values[j] < 0) {
                abort();
            }
            MARK(2);
        }
        MARK(1);
    }
    MARK(0);
}

int interpreter_1(const unsigned char* code) {
    static const void* const labels[] = {&&add, &&call, &&stop};
    int value = 0;
    goto* labels[*code++];
add:
    MARK(1);
    value += *code++;
    goto* labels[*code++];
stop:
    return value;
call:
    exit(value);
}

/* Memory streams, which the tests read from the build without vectors. */

float strides_1(const float* next, const float* far, const int* indices, const float* table,
                int n) {
    float sum = 0;
    for (long i = 0; i < n; ++i) {
        sum += next[i] * far[i * 16] * table[indices[i]];
    }
    return sum;
}

float column_1(const float* matrix, long width, long n) {
    float sum = 0;
    for (long i = 0; i < n; ++i) {
        sum += matrix[i * width];
    }
    return sum;
}

void spinning_1(const volatile int* flag) {
    while (*flag == 0) {
    }
}
