/* Writes the example's tests into the current directory: `universe`, and a script for each test in `inputs/`.
 * The random numbers are its own, and no expression draws twice, so every machine gets the same tests. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define TESTS 1000

static uint64_t state = 1;
static FILE *script;
/* What the current test is about: its corner of the sheet, and the operators and commands that it may use. */
static int rows, columns, features;

enum { PRODUCTS, POWERS, COMPARISONS, FUNCTIONS, STATISTICS, COPY, SORT, UNDO, CLEAR, MISTAKES, FEATURES };

static int below(int limit)
{
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (int)((state >> 33) % (uint64_t)limit);
}

static int uses(int feature, int one_in) { return (features >> feature & 1) && below(one_in) == 0; }

static void put(const char *text) { fputs(text, script); }

/* A cell in one of the first `above` rows. */
static void cell(int above)
{
    int column = below(columns), row = below(above);
    fprintf(script, "%c%d", 'A' + column, uses(MISTAKES, 25) ? 19 + below(4) : row + 1);
}

static void range(int above)
{
    cell(above);
    put(":");
    cell(above);
}

static void formula(int above, int depth)
{
    static const char *statistics[] = {"sum(", "count(", "min(", "max(", "avg(", "median("};
    static const char *functions[] = {"abs(", "gcd(", "if("}, *products[] = {" * ", " / ", " % "};
    static const char *comparisons[] = {" < ", " <= ", " = ", " <> "};

    if (depth > 0 && above > 0 && uses(STATISTICS, 2)) {
        put(statistics[below(6)]);
        range(above);
        put(")");
    } else if (depth > 0 && uses(FUNCTIONS, 2)) {
        int which = below(3);
        put(functions[which]);
        for (int i = 0; i <= which; i++) {
            formula(above, depth - 1);
            put(i < which ? ", " : ")");
        }
    } else if (depth > 0 && below(3) > 0) {
        const char *operator = below(2) ? " + " : " - ";
        operator = uses(PRODUCTS, 2) ? products[below(3)] : operator;
        operator = uses(POWERS, 3) ? " ^ " : operator;
        operator = uses(COMPARISONS, 2) ? comparisons[below(4)] : operator;
        put("(");
        formula(above, depth - 1);
        put(operator);
        formula(above, depth - 1);
        put(uses(MISTAKES, 20) ? "" : ")");
    } else if (above > 0 && below(2)) {
        put(uses(COPY, 4) ? "$" : "");
        cell(above);
    } else {
        put(below(6) ? "" : "-");
        fprintf(script, "%d", below(below(8) ? 10 : 100000));
    }
}

static void write_script(void)
{
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++)
            if (below(6) > 0) {
                fprintf(script, "%c%d =%s", 'A' + column, row + 1, uses(MISTAKES, 15) ? "\t" : " ");
                formula(uses(MISTAKES, 6) ? rows : row, 2);
                put("\n");
            }
    if (uses(COPY, 1)) {
        put("copy ");
        cell(rows);
        put(" ");
        range(rows);
        put("\nshow ");
        cell(rows);
        put("\n");
    }
    if (uses(SORT, 1)) {
        put("sort ");
        range(rows);
        put(below(2) ? "\n" : " down\n");
    }
    if (uses(CLEAR, 1)) {
        put("# start over\nclear ");
        range(rows);
        put("\n");
    }
    for (int undos = uses(UNDO, 1) ? 1 + below(4) : 0; undos > 0; undos--)
        put("undo\n");
    fprintf(script, "print A1:%c%d\n", 'A' + columns - 1, rows);
}

static FILE *create(const char *path)
{
    FILE *file = fopen(path, "w");
    if (file == NULL) {
        perror(path);
        exit(1);
    }
    return file;
}

int main(void)
{
    FILE *universe = create("universe");
    char path[32];

    mkdir("inputs", 0777);
    for (int test = 1; test <= TESTS; test++) {
        rows = 1 + below(below(10) ? 5 : 12);
        columns = 1 + below(3);
        features = 0;
        for (int feature = 0; feature < FEATURES; feature++)
            features |= (below(5) == 0) << feature;
        sprintf(path, "inputs/t%d", test);
        script = create(path);
        write_script();
        fclose(script);
        if (below(5) == 0)
            fprintf(universe, "-w %d ", below(14));
        fputs(below(6) ? "" : "-c ", universe);
        fprintf(universe, below(4) ? "< t%d\n" : "t%d\n", test);
    }
    return fclose(universe) != 0;
}
