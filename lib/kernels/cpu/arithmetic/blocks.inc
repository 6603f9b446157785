/* Cuts a box into the interpreter's blocks. A row has as many whole blocks as fit. What is left of
   the rows is gathered, a vector at a time, until that makes a block too. */

/* A port as the interpreter meets it. The totals of a reduction are one too, in a finish. */
struct channel {
    struct port port;
    char stepping;
    bool follows;  /* it has the strides of the channel before */
    bool in_place; /* a whole block reads it where it lies */
    uintptr_t origin;
    int64_t stride[BOX_AXES];
};

struct channels {
    int count;
    struct channel each[MAX_PORTS + MAX_REDUCTIONS];
};

/* A stage in floats has only arrays of floats. */
INLINE bool is_own_precision(int type)
{
    return REAL_BYTES == 4 || type == FERRY_F64 || type == FERRY_C64;
}

INLINE bool may_stream(const struct run *run, const struct channel *channel)
{
    return run->box->streams && !channel->port.reads;
}

static void open_channels(struct channels *channels, const struct run *run)
{
    const struct box *const box = run->box;
    const struct program *const program = run->interpreter->program;
    const struct stage *const stage = run->interpreter->stage;
    struct channel *channel = channels->each;
    for (int p = stage->first_port; p < stage->first_port + stage->ports; p++) {
        const struct port port = program->port[p];
        if (!port.reads && !port.writes)
            continue;
        channel->port = port;
        channel->origin = (uintptr_t)box->at[p];
        channel->follows = channel > channels->each;
        for (int i = 0; i < BOX_AXES; i++) {
            channel->stride[i] = box->stride[i][p];
            channel->follows = channel->follows && channel[-1].stride[i] == channel->stride[i];
        }
        const int64_t stride = channel->stride[COLUMNS];
        const bool is_dense = port.kind == PORT_ARRAY && stride == type_width(port.type);
        channel->stepping = (char)(!stride && !port.writes ? IS_STILL
                                   : is_dense              ? IS_DENSE
                                                           : IS_STRIDED);
        channel->in_place = channel->stepping == IS_DENSE && is_own_precision(port.type) &&
                            !may_stream(run, channel);
        channel++;
    }
    const int64_t row_bytes = box->extent[COLUMNS] * (int64_t)sizeof(double);
    for (int r = 0; stage == &program->finish && r < program->reductions; r++)
        *channel++ = (struct channel){{FERRY_F64, (uint8_t)r, .reads = true},
                                      IS_DENSE,
                                      .in_place = true,
                                      .origin = (uintptr_t)(box->totals + r * box->pitch),
                                      {sizeof(double), row_bytes, row_bytes * box->extent[ROWS]}};
    channels->count = (int)(channel - channels->each);
}

INLINE int64_t offset_at(const struct channel *channel, const int64_t *place)
{
    return place[COLUMNS] * channel->stride[COLUMNS] + place[ROWS] * channel->stride[ROWS] +
           place[PLANES] * channel->stride[PLANES];
}

/* Where a block's vectors are in one channel, and their elements. */
struct spread {
    int64_t offset[BLOCK_VECTORS], count[BLOCK_VECTORS];
};

INLINE vector *slot_of(const struct run *run, const struct channel *channel, int part)
{
    return (vector *)run->interpreter->slots[channel->port.first_register + part].bytes;
}

INLINE void load_slots_as(const struct run *run, const struct channel *channel, uintptr_t origin,
                          const struct spread *restrict spread, int type, int parts)
{
    vector *const re = slot_of(run, channel, 0), *const im = slot_of(run, channel, parts - 1);
    const int64_t stride = channel->stride[COLUMNS];
#define LOAD_EACH(value)                                                                           \
    for (int64_t i = 0; i < BLOCK_VECTORS; i++) {                                                  \
        const uintptr_t at = origin + (uintptr_t)spread->offset[i];                                \
        __attribute__((unused)) const int64_t count = spread->count[i];                            \
        EACH_OF (part, parts)                                                                      \
            (part ? im : re)[i] = (value);                                                         \
    }
    if (type == FERRY_I64 && channel->port.kind == PORT_POSITION)
        LOAD_EACH(load_positions(at, stride))
    else if (channel->stepping == IS_DENSE)
        LOAD_EACH(load_part((const char *)at, type, parts, (int)part, count, false))
    else if (channel->stepping == IS_STILL)
        LOAD_EACH(splat(real_at(at, type, (int)part)))
    else
        LOAD_EACH(load_strided(at, stride, type, (int)part, count))
}

INLINE void store_slots_as(const struct run *run, const struct channel *channel, uintptr_t origin,
                           const struct spread *restrict spread, int type, int parts)
{
    const vector *const re = slot_of(run, channel, 0), *const im = slot_of(run, channel, parts - 1);
    const bool streams = !run->pieces && may_stream(run, channel) && origin % VECTOR_BYTES == 0;
    const bool is_dense = channel->stepping == IS_DENSE;
    for (int64_t i = 0, vectors = vectors_in(run); i < vectors; i++) {
        const uintptr_t at = origin + (uintptr_t)spread->offset[i];
        if (is_dense)
            store_parts((char *)at, type, parts, re[i], im[i], spread->count[i], false, streams);
        else
            store_strided(at, channel->stride[COLUMNS], type, parts, re[i], im[i],
                          spread->count[i]);
    }
}

// NOLINTBEGIN(bugprone-branch-clone): some branches are alike in floats
#define BY_FLOATING_TYPE(action)                                                                   \
    if (is_own_precision(type) && !type_is_complex(type))                                          \
        action(run, channel, origin, spread, REAL_TYPE, 1);                                        \
    else if (is_own_precision(type))                                                               \
        action(run, channel, origin, spread, REAL_TYPE, 2);                                        \
    else if (type == FERRY_F32)                                                                    \
        action(run, channel, origin, spread, FERRY_F32, 1);                                        \
    else                                                                                           \
        action(run, channel, origin, spread, FERRY_F32, 2)

static void load_slots(const struct run *run, const struct channel *channel, uintptr_t origin,
                       const struct spread *spread)
{
    const int type = channel->port.type;
    if (REAL_BYTES == 8 && type == FERRY_I32)
        load_slots_as(run, channel, origin, spread, FERRY_I32, 1);
    else if (REAL_BYTES == 8 && type == FERRY_I64)
        load_slots_as(run, channel, origin, spread, FERRY_I64, 1);
    else
        BY_FLOATING_TYPE(load_slots_as);
}

static void store_slots(const struct run *run, const struct channel *channel, uintptr_t origin,
                        const struct spread *spread)
{
    const int type = channel->port.type;
    BY_FLOATING_TYPE(store_slots_as);
}
// NOLINTEND(bugprone-branch-clone)

struct walk {
    struct run run;
    struct channels channels;
    const union cell *first, *varying, *end; /* of the instructions */
    struct home in_slots[MAX_REGISTERS], in_rows[MAX_REGISTERS];
    int gathered;
};

/* Vectors that have no piece repeat the first. */
INLINE void spread_pieces(struct spread *spread, const struct run *run,
                          const struct channel *channel)
{
    EACH_VECTOR (i) {
        const struct piece *const piece = &run->piece[i < run->pieces ? i : 0];
        spread->offset[i] = offset_at(channel, piece->place);
        spread->count[i] = piece->count;
    }
}

static void run_gathered(struct walk *walk)
{
    struct run *const run = &walk->run;
    const struct channel *const first = walk->channels.each, *const end =
                                                                 first + walk->channels.count;
    struct spread spread;
    run->pieces = walk->gathered;
    run->home = walk->in_slots;
    bool is_spread = false;
    for (const struct channel *channel = first; channel < end; channel++) {
        is_spread &= channel->follows;
        if (!channel->port.reads)
            continue;
        if (!is_spread)
            spread_pieces(&spread, run, channel);
        is_spread = true;
        load_slots(run, channel, channel->origin, &spread);
    }
    execute(run, walk->first, walk->end, (struct ahead){NULL, NULL});
    /* Port 0 goes last: it decides a swap of an array with itself. */
    for (const struct channel *channel = end; channel-- > first; is_spread &= channel->follows)
        if (channel->port.writes) {
            if (!is_spread)
                spread_pieces(&spread, run, channel);
            is_spread = true;
            store_slots(run, channel, channel->origin, &spread);
        }
    run->pieces = walk->gathered = 0;
}

/* Columns `first` to `end` - 1 of a row. */
INLINE void gather(struct walk *walk, int64_t first, int64_t end, int64_t row, int64_t plane,
                   bool closes)
{
    const bool across = walk->run.box->totalling == TOTAL_A_COLUMN;
    for (; first < end; first += lanes) {
        walk->run.piece[walk->gathered++] =
            (struct piece){{first, row, plane},
                           min64(lanes, end - first),
                           across ? walk->run.totals + first : walk->run.totals,
                           closes && first + lanes >= end};
        if (walk->gathered == BLOCK_VECTORS)
            run_gathered(walk);
    }
}

INLINE void move_whole(const struct run *run, const struct channel *channel, uintptr_t row,
                       bool stores)
{
    struct spread spread;
    EACH_VECTOR (i) {
        spread.offset[i] = i * lanes * channel->stride[COLUMNS];
        spread.count[i] = lanes;
    }
    (stores ? store_slots : load_slots)(
        run, channel, row + (uintptr_t)(run->done * channel->stride[COLUMNS]), &spread);
}

INLINE void read_in_place(struct walk *walk, const struct channel *channel, uintptr_t row)
{
    const int parts = 1 + type_is_complex(channel->port.type);
    for (int part = 0; part < parts; part++)
        walk->in_rows[channel->port.first_register + part] =
            (struct home){(char *)row, parts, part};
}

/* The addresses that the first whole block prefetches. Each moves on by a block's bytes. */
struct prefetches {
    int count;
    const char *at[2 * MAX_PORTS];
    int64_t step[2 * MAX_PORTS];
};

INLINE void plan_prefetches(struct prefetches *plan, const struct run *run, const int64_t *place)
{
    const struct box *const box = run->box;
    const struct program *const program = run->interpreter->program;
    plan->count = 0;
    for (int p = 0; box->ahead && p < program->loop.ports; p++) {
        const int64_t width = type_width(program->port[p].type);
        if (!box->ahead[p] || box->stride[COLUMNS][p] != width ||
            (box->streams && !program->port[p].reads))
            continue;
        int64_t offset = box->ahead[p];
        for (int i = 0; i < BOX_AXES; i++)
            offset += place[i] * box->stride[i][p];
        for (int64_t byte = 0; byte < width; byte += REAL_BYTES) {
            plan->at[plan->count] =
                (const char *)((uintptr_t)box->at[p] + (uintptr_t)(offset + byte * BLOCK));
            plan->step[plan->count++] = width * BLOCK;
        }
    }
}

/* So many elements from a place on, which make whole blocks. */
static void run_whole(struct walk *walk, const int64_t *place, int64_t count)
{
    struct run *const run = &walk->run;
    const struct channel *const channel = walk->channels.each;
    uintptr_t row[MAX_PORTS + MAX_REDUCTIONS];
    uint8_t loads[MAX_PORTS], stores[MAX_PORTS];
    int load_count = 0, store_count = 0;
    run->home = walk->in_rows;
    run->done = 0;
    for (int c = walk->channels.count - 1; c >= 0; c--) {
        row[c] = channel[c].origin + (uintptr_t)offset_at(&channel[c], place);
        if (channel[c].in_place)
            read_in_place(walk, &channel[c], row[c]);
        else if (channel[c].stepping == IS_STILL)
            move_whole(run, &channel[c], row[c], false);
        else if (channel[c].port.reads)
            loads[load_count++] = (uint8_t)c;
        if (channel[c].port.writes &&
            (!channel[c].in_place || type_is_complex(channel[c].port.type)))
            stores[store_count++] = (uint8_t)c;
    }
    struct prefetches plan;
    plan_prefetches(&plan, run, place);
    for (const union cell *code = walk->first; run->done < count;
         run->done += BLOCK, code = walk->varying) {
        for (int i = 0; i < load_count; i++)
            move_whole(run, &channel[loads[i]], row[loads[i]], false);
        execute(run, code, walk->end, (struct ahead){plan.at, plan.at + plan.count});
        for (int i = 0; i < store_count; i++) {
            move_whole(run, &channel[stores[i]], row[stores[i]], true);
            if (channel[stores[i]].in_place)
                read_in_place(walk, &channel[stores[i]], row[stores[i]]);
        }
        for (int i = 0; i < plan.count; i++)
            plan.at[i] += plan.step[i];
    }
}

/* The elements of a row that come before its first port is on a line, so that it can stream. */
INLINE int64_t head_of(const struct walk *walk, int64_t row, int64_t plane)
{
    const struct channel *const lead = walk->channels.each;
    if (!walk->run.box->streams || lead->stepping != IS_DENSE)
        return 0;
    const uintptr_t start = lead->origin + (uintptr_t)offset_at(lead, (int64_t[]){0, row, plane});
    return (int64_t)(-start % VECTOR_BYTES) / lead->stride[COLUMNS];
}

INLINE void run_row(struct walk *walk, int64_t row, int64_t plane, bool closes)
{
    struct run *const run = &walk->run;
    const struct program *const program = run->interpreter->program;
    const int64_t columns = run->box->extent[COLUMNS];
    const bool keeps_order = run->interpreter->stage == &program->loop && program->reductions &&
                             run->box->totalling != TOTAL_A_COLUMN;
    /* Where each row's end is a block of its own, it takes several whole ones to gain. */
    const bool is_long = columns >= (keeps_order && columns % BLOCK ? 4 * BLOCK : BLOCK);
    const int64_t head = is_long ? head_of(walk, row, plane) : 0;
    const int64_t whole = is_long ? (columns - head) / BLOCK * BLOCK : 0;
    if (whole) {
        if (keeps_order && walk->gathered)
            run_gathered(walk);
        run_whole(walk, (int64_t[]){head, row, plane}, whole);
    }
    gather(walk, 0, head, row, plane, false);
    gather(walk, head + whole, columns, row, plane, closes);
    for (int r = 0; keeps_order && closes && whole == columns && r < program->reductions; r++) {
        const enum reduction kind = (enum reduction)program->reduction[r];
        close_along(kind, run->along[r], run->totals + r * run->box->pitch);
        run->along[r] = open_along(kind);
    }
}

void ISA_NAME(INTERPRETER)(const struct interpreter *interpreter, const struct box *box)
{
    const struct program *const program = interpreter->program;
    const struct stage *const stage = interpreter->stage;
    struct walk walk;
    struct run *const run = &walk.run;
    run->interpreter = interpreter;
    run->box = box;
    run->cells = program->cell;
    run->done = run->pieces = walk.gathered = 0;
    run->totals = box->totals;
    walk.first = program->cell + stage->first_cell;
    walk.varying = walk.first + (interpreter->hoists ? stage->invariant : 0);
    walk.end = walk.first + stage->instructions;
    for (int r = 0; r < stage->registers; r++)
        walk.in_slots[r] = walk.in_rows[r] = (struct home){interpreter->slots[r].bytes, 0, 0};
    for (int r = 0; r < program->reductions; r++)
        run->along[r] = open_along((enum reduction)program->reduction[r]);
    open_channels(&walk.channels, run);

    const int64_t rows = box->extent[ROWS], planes = box->extent[PLANES];
    for (int64_t plane = 0; plane < planes; plane++) {
        for (int64_t row = 0; row < rows; row++) {
            const bool is_last = row == rows - 1 && plane == planes - 1;
            run_row(&walk, row, plane, is_last || box->totalling == TOTAL_A_ROW);
            if (box->totalling == TOTAL_A_ROW)
                run->totals++;
        }
        if (box->totalling == TOTAL_A_COLUMN)
            run->totals += box->extent[COLUMNS];
    }
    if (walk.gathered)
        run_gathered(&walk);
}
