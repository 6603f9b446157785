#include "kernels/gpu/arithmetic/pass_schedule.h"

#include "core/arithmetic.h"
#include "formula/partial.h"
#include "kernels/gpu/arithmetic/arrival.h"

#include <string.h>

enum {
    MAX_LANE_BITS = 7,
    WARP_BITS = 5,
    SECTORS_BITS = 3,         /* columns that fill whole sectors of memory */
    FEW_TILES = 512,          /* fewer would leave multiprocessors idle */
    RESIDENT_TEAMS = 6 * 132, /* what an H100 holds at once */
    MIN_CHUNK_STEPS = 4,      /* to pay for joining the chunk */
    MAX_SCRATCH_BYTES = 4 << 20,
    LONG_ROW = 1024, /* columns that pay for one more tile */
    BANK_WORDS = 8,  /* in one sweep of shared memory's banks */
};

_Static_assert(MAX_ARRIVALS - RESIDENT_TEAMS >= 0, "each chunk may need a counter");
_Static_assert(sizeof(struct feed) == 4 && sizeof(struct port) == 4, "two make an entry");
_Static_assert(sizeof(uint64_t) * MAX_ENTRIES_BEFORE_CELLS + sizeof(double) * 2 * MAX_SCALARS +
                       sizeof(uint64_t) * MAX_SENT_CELLS + 2 * GPU_WORD +
                       LANE_BYTES * MAX_REGISTERS + sizeof(uintptr_t) * MAX_PORTS +
                       sizeof(struct partial) * MAX_REDUCTIONS * LANE_BYTES / sizeof(float) <=
                   PASS_SHARED_BYTES,
               "any program fits with one lane and one row");

/* The message lists the loop's ports first. */
static int pass_port(const struct program *program, int listed)
{
    return listed < program->loop.ports ? program->loop.first_port + listed
                                        : program->finish.first_port + listed - program->loop.ports;
}

/* That of the first port that has one, or 0. */
static int transposed_axis(const struct pass *pass)
{
    const struct program *const program = pass->program;
    int axis = 0;
    if (!program->reductions && !pass->serial)
        for (int p = 0; p < program->loop.ports && !axis; p++)
            axis = pass_transposed_axis(pass, pass_port(program, p));
    return axis;
}

static int bits_for(int64_t count)
{
    return count > 1 ? 64 - __builtin_clzll((uint64_t)count - 1) : 0;
}

/* The tiles */

static int chunks_for(const struct pass_schedule *s)
{
    if (!s->reductions || s->serial)
        return 1;
    /* Many blocks cannot share those teams evenly, and so get smaller chunks. */
    const int64_t teams = schedule_blocks(s) <= RESIDENT_TEAMS / 8 ? RESIDENT_TEAMS : MAX_ARRIVALS;
    const int64_t most = min64(teams, MAX_SCRATCH_BYTES / schedule_chunk_bytes(s));
    return (int)max64(1, min64(most / schedule_blocks(s), schedule_steps(s) / MIN_CHUNK_STEPS));
}

static void set_sides(struct pass_schedule *s, int tile_bits, int column_bits, int term_bits)
{
    s->column_bits = (uint8_t)column_bits;
    s->term_bits = (uint8_t)term_bits;
    s->kept_bits = (uint8_t)(tile_bits - column_bits - term_bits);
    s->across =
        (uint64_t)(s->serial ? s->columns : tiles_over(s->columns + schedule_lack(s), column_bits));
    /* A lane's words are a quarter of a tile apart. If they are terms of the same results, they
       share their totals. */
    const bool shares = term_bits >= 2 || (s->reduces_columns && !s->kept_bits);
    s->total_bits = (uint8_t)(tile_bits - (shares ? 2 : 0));
    s->chunks = (uint16_t)chunks_for(s);
}

static double tile_count(const struct pass_schedule *s)
{
    return (double)schedule_blocks(s) * (double)max64(1, schedule_steps(s));
}

/* An estimate from counts of instructions, in units of one tile's work. */
static double cost_of(const struct pass_schedule *s, int tile_bits)
{
    const double lanes = 1 << s->lane_bits, rows = 1 << (s->kept_bits + s->term_bits);
    const double tiles = tile_count(s) * (1 + rows / lanes / 2);
    if (!s->reductions)
        return tiles;
    const double totals = s->total_bits == tile_bits ? 1.25 : 1;
    const double joining = totals + (1 << schedule_result_bits(s)) / lanes;
    return tiles * totals + (double)schedule_blocks(s) * s->chunks * joining;
}

static void choose_sides(struct pass_schedule *s, int tile_bits, bool transposes)
{
    if (transposes) {
        /* Square, but for a short side. */
        const int64_t wanted = max64((tile_bits + 1) / 2, tile_bits - bits_for(s->kept));
        set_sides(s, tile_bits, (int)min64(wanted, bits_for(s->columns)), 0);
        return;
    }
    set_sides(s, tile_bits, tile_bits, 0);
    /* One row always fits. It also keeps a serial pass in order. */
    if (s->serial || !s->lane_bits)
        return;
    const bool has_short_rows =
        s->reduces_columns && s->columns <= SHORT_ROW_TERMS && s->terms == 1 && s->kept > 1;
    if (has_short_rows && s->columns <= LANE_ROW_TERMS) {
        set_sides(s, tile_bits, LANE_ROW_BITS, 0);
        return;
    }
    struct pass_schedule other = *s;
    double least = cost_of(s, tile_bits);
    const int narrowest =
        (int)min64(bits_for(s->columns), has_short_rows ? SECTORS_BITS : WARP_BITS);
    for (int columns = tile_bits; columns >= narrowest; columns--)
        for (int terms = (int)min64(tile_bits - columns, bits_for(s->terms)); terms >= 0; terms--) {
            set_sides(&other, tile_bits, columns, terms);
            const double cost = cost_of(&other, tile_bits);
            if (cost < least) {
                least = cost;
                *s = other;
            }
        }
}

/* Returns whether it all fits. */
static bool lay_out_shared_memory(struct pass_schedule *s, const struct program *program)
{
    const int64_t scalars = s->entries * (int64_t)sizeof(uint64_t);
    const int64_t rows = scalars + (int64_t)sizeof(struct number) * s->scalars;
    const int64_t row_bytes = (int64_t)sizeof(uintptr_t) * s->loop_ports;
    const int64_t totals = round_up(rows + (row_bytes << (s->kept_bits + s->term_bits)), GPU_WORD);
    const int64_t total_bytes = (int64_t)sizeof(double) * s->reductions * s->parts;
    const int64_t registers = round_up(totals + (total_bytes << s->total_bits), GPU_WORD);

    /* The finish has the loop's registers. */
    const int64_t room = PASS_SHARED_BYTES - registers;
    const int64_t finisher_bytes =
        (int64_t)sizeof(double) * max64(1, max64(program->finish.registers, s->reductions));
    s->finishers = (uint8_t)min64(1 << s->lane_bits, room / finisher_bytes);
    s->scalars_at = (uint16_t)scalars;
    s->rows_at = (uint16_t)rows;
    s->totals_at = (uint16_t)totals;
    s->registers_at = (uint16_t)registers;
    return room >= max64(finisher_bytes, LANE_BYTES * program->loop.registers << s->lane_bits);
}

static void choose_tile(struct pass_schedule *s, const struct pass *pass, int transposed)
{
    const struct program *const program = pass->program;
    const int together = reals_in_word(program->single);
    const int lane_element_bits = bits_for((int64_t)LANE_WORDS * together);
    const int64_t positions = pass_positions(pass, ~0U);

    /* A small pass has a warp for a team, and a tiny one no more lanes than it fills. */
    int lane_bits = bits_for(positions / FEW_TILES) - lane_element_bits;
    lane_bits = (int)min64(max64(lane_bits, WARP_BITS), MAX_LANE_BITS);
    lane_bits = (int)min64(lane_bits, max64(1, bits_for(positions) + 1 - lane_element_bits));
    if (s->serial)
        lane_bits = 0;
    for (; lane_bits >= 0; lane_bits--) {
        s->lane_bits = (uint8_t)lane_bits;
        if (LANE_BYTES * program->loop.registers << lane_bits > PASS_SHARED_BYTES)
            continue;
        choose_sides(s, lane_bits + lane_element_bits, transposed && lane_bits);
        if (lay_out_shared_memory(s, program))
            break;
    }
    s->across_reciprocal = gpu_reciprocal(s->across ? s->across : 1);
    s->fan_bits = (uint8_t)min64(max64(s->lane_bits + 3 - schedule_result_bits(s), 2), 8);
    if (transposed)
        s->swizzle = (uint8_t)((BANK_WORDS - 1) * together & ((1 << s->column_bits) - 1));
}

/* The feeds */

/* At that column, and at every step of the axes from `first_axis` on. */
static bool is_aligned(const struct pass *pass, int port, int column, int first_axis, int bytes)
{
    uint64_t bits =
        (uintptr_t)pass_address(pass, port) + (uint64_t)(column * pass_axis(pass, 0)->stride[port]);
    for (int i = first_axis; i < pass->rank; i++)
        bits |= (uint64_t)pass_axis(pass, i)->stride[port];
    return bits % (uint64_t)bytes == 0;
}

static enum route route_of(const struct pass *pass, int port, int transposed, int head)
{
    const struct program *const program = pass->program;
    const struct pass_axis *const row = pass_axis(pass, 0);
    const int type = program->port[port].type;
    const bool floating = type != FERRY_I32 && type != FERRY_I64;
    if (program->port[port].kind == PORT_POSITION)
        return BY_ADDRESS;
    if (transposed && pass_transposed_axis(pass, port) == transposed)
        return BY_COLUMN;
    /* Every tile's rows have room for a word of any port, unless the pass's own are shorter. */
    if (!floating || pass->serial || row->extent < reals_in_word(true))
        return BY_ELEMENT;
    if (row->stride[port] == 0 && type_is_single(type) == program->single &&
        !program->port[port].writes)
        return SPREAD;
    const bool dense = row->stride[port] == element_bytes(type);
    return dense && is_aligned(pass, port, head, 1, GPU_WORD) &&
                   (type_is_single(type) || !program->single)
               ? BY_WORD
               : BY_ELEMENT;
}

/* The head after which the most bytes move by word. */
static int choose_head(const struct pass *pass, int transposed)
{
    const struct program *const program = pass->program;
    if (transposed || pass_axis(pass, 0)->extent < LONG_ROW)
        return 0;
    int best = 0, most = 0;
    for (int head = 0; head < reals_in_word(true); head++) {
        int bytes = 0;
        for (int p = 0; p < program->loop.ports; p++) {
            const struct port port = program->port[pass_port(program, p)];
            if (route_of(pass, pass_port(program, p), 0, head) == BY_WORD)
                bytes += (port.reads + port.writes) * element_bytes(port.type);
        }
        if (bytes > most) {
            most = bytes;
            best = head;
        }
    }
    return best;
}

/* Returns how many it wrote. */
static int list_feeds(struct feed *feeds, const struct pass *pass, int transposed, int head,
                      bool stores)
{
    const struct program *const program = pass->program;
    int count = 0;
    /* Port 0 is stored last: it decides a swap of an array with itself. */
    for (int p = program->loop.ports - 1; p >= 0; p--) {
        const int number = pass_port(program, p);
        const struct port port = program->port[number];
        if (!(stores ? port.writes : port.reads))
            continue;
        const enum route route = route_of(pass, number, transposed, head);
        const bool by_parts = type_is_complex(port.type) &&
                              (route == SPREAD || (program->single && port.type == FERRY_C64) ||
                               !is_aligned(pass, number, 0, 0, element_bytes(port.type)));
        const int type = by_parts ? real_type(type_is_single(port.type)) : port.type;
        const bool wide = element_bytes(type) > real_bytes(program->single);
        for (int part = 0; part <= by_parts; part++)
            for (int turn = 0; turn <= wide; turn++)
                feeds[count++] = (struct feed){.port = (uint32_t)p,
                                               .first_register = port.first_register + part,
                                               .type = (uint32_t)type,
                                               .size_bits = (uint32_t)bits_for(element_bytes(type)),
                                               .route = route,
                                               .turn = (uint32_t)turn,
                                               .imaginary = (uint32_t)part};
    }
    return count;
}

/* The message */

/* Returns the entry at which they start. */
static uint16_t append(union pass_message *message, const void *data, size_t bytes)
{
    const uint16_t first = message->schedule.entries;
    const size_t count = (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    if (count) {
        message->entry[first + count - 1] = 0;
        memcpy(&message->entry[first], data, bytes);
    }
    message->schedule.entries = (uint16_t)(first + count);
    return first;
}

static void append_for_ports(union pass_message *message, const struct program *program,
                             const int64_t *values)
{
    for (int p = 0; p < message->schedule.ports; p++)
        append(message, &values[pass_port(program, p)], sizeof *values);
}

static void append_factors(union pass_message *message, const struct pass *pass)
{
    for (int i = 0; i < pass->program->scalars; i++) {
        const struct factor factor = pass_factor(pass, i);
        const bool whole = !is_constant(&factor);
        message->schedule.ratios |= (uint16_t)(whole << i);
        append(message, &factor, whole ? sizeof factor : CONSTANT_ENTRIES * sizeof(uint64_t));
    }
}

static void append_axis(union pass_message *message, const struct pass *pass, int i)
{
    struct pass_schedule *const s = &message->schedule;
    const struct pass_axis *const axis = pass_axis(pass, i);
    const uint64_t sizes[] = {(uint64_t)axis->extent,
                              gpu_reciprocal((uint64_t)max64(1, axis->extent))};
    append(message, sizes, sizeof sizes);
    append_for_ports(message, pass->program, axis->stride);
    if (pass_reduces_axis(pass, i)) {
        s->terms *= axis->extent;
        s->term_axes++;
    } else {
        s->kept *= axis->extent;
        s->kept_axes++;
    }
}

static void append_axes(union pass_message *message, const struct pass *pass, int transposed)
{
    message->schedule.strides_at = message->schedule.entries;
    append_for_ports(message, pass->program, pass_axis(pass, 0)->stride);
    if (transposed)
        append_axis(message, pass, transposed);
    for (int reduced = 0; reduced <= 1; reduced++)
        for (int i = 1; i < pass->rank; i++)
            if (i != transposed && pass_reduces_axis(pass, i) == reduced)
                append_axis(message, pass, i);
}

static void append_program(union pass_message *message, const struct pass *pass, int transposed)
{
    struct pass_schedule *const s = &message->schedule;
    const struct program *const program = pass->program;
    struct feed feeds[MAX_FEEDS];
    s->loads = (uint8_t)list_feeds(feeds, pass, transposed, s->head, false);
    s->stores = (uint8_t)list_feeds(feeds + s->loads, pass, transposed, s->head, true);
    s->feeds_at = append(message, feeds, (size_t)(s->loads + s->stores) * sizeof *feeds);
    s->finish_ports_at = append(message, program->port + program->finish.first_port,
                                program->finish.ports * sizeof(struct port));
    s->kinds_at = append(message, program->reduction, program->reductions);
    const int cells = program_cells(program);
    s->cells_at =
        append(message, program->cell, (size_t)min64(cells, MAX_SENT_CELLS) * sizeof(union cell));
    for (int r = 0; r < program->reductions; r++)
        if (!reduction_folds(program->reduction[r]))
            s->parts = sizeof(struct partial) / sizeof(double);
}

void gpu_schedule_pass(union pass_message *message, const struct pass *pass)
{
    const struct program *const program = pass->program;
    const int transposed = transposed_axis(pass);
    memset(message, 0, PASS_ARGUMENTS * sizeof *message->entry);
    message->schedule = (struct pass_schedule){
        .columns = pass_axis(pass, 0)->extent,
        .kept = 1,
        .terms = 1,
        .entries = SCHEDULE_ENTRIES,
        .loop_cell = program->loop.first_cell,
        .loop_instructions = program->loop.instructions,
        .finish_cell = program->finish.first_cell,
        .finish_instructions = program->finish.instructions,
        .ports = (uint8_t)(program->loop.ports + program->finish.ports),
        .loop_ports = program->loop.ports,
        .scalars = program->scalars,
        .reductions = program->reductions,
        .head = (uint8_t)choose_head(pass, transposed),
        .parts = 1,
        .reduces_columns = pass_reduces_axis(pass, 0),
        .serial = pass->serial,
    };
    append_for_ports(message, program, pass->word);
    append_factors(message, pass);
    append_axes(message, pass, transposed);
    append_program(message, pass, transposed);
    choose_tile(&message->schedule, pass, transposed);
}
