/* Cuts a box into the interpreter's blocks, a band of BLOCK_VECTORS rows at a time. Each row has as
   many whole blocks as fit along it. The columns that are left go in blocks down the band. */

/* A port as the interpreter meets it. The totals of a reduction are one too, in a finish. */
struct channel {
    struct port port;
    char stepping;
    struct home home;
    int64_t ahead; /* the bytes by which it is prefetched, or 0 */
};

/* Which channels a block takes through their slots. */
struct moves {
    int loads, stores;
    uint8_t load[MAX_PORTS + MAX_REDUCTIONS], store[MAX_PORTS];
};

/* A whole block has dense arrays of `real` where they lie. If it goes on with the rows of the block
   before, it also has what stands still in them. */
enum block_kind { PARTIAL, FIRST_WHOLE, NEXT_WHOLE, BLOCK_KINDS };

struct walk {
    struct run run;
    struct slot *slots;
    const union cell *first, *varying, *end; /* of the instructions */
    bool totals_rows;                        /* each row has strands */
    bool streams;
    int channels, paces, aheads;
    struct moves moves[BLOCK_KINDS];
    struct channel channel[MAX_PORTS + MAX_REDUCTIONS];
    struct pace pace[MAX_PORTS + 1];
    struct home ahead[2 * MAX_PORTS];
    struct home in_slots[MAX_REGISTERS], in_place[MAX_REGISTERS];
};

/* A stage in floats has only arrays of floats. */
INLINE bool is_own_precision(int type)
{
    return REAL_BYTES == 4 || type == FERRY_F64 || type == FERRY_C64;
}

INLINE vector *slot_of(const struct walk *walk, const struct channel *channel, int part)
{
    return (vector *)walk->slots[channel->port.first_register + part].bytes;
}

/* Vectors that the block lacks are zeros, since what was there might be slow to compute with. */
INLINE void load_slots_as(const struct walk *walk, const struct channel *channel, int type,
                          int parts)
{
    vector *const re = slot_of(walk, channel, 0), *const im = slot_of(walk, channel, parts - 1);
    const int64_t stride = channel->home.pace->stride[COLUMNS];
    const struct block block = walk->run.block;
    const struct spread from = spread_at(&channel->home);
#define LOAD_ONE(value, elements)                                                                  \
    {                                                                                              \
        const uintptr_t at = (uintptr_t)from.at + (uintptr_t)(i * from.pitch);                     \
        __attribute__((unused)) const int64_t count = (elements);                                  \
        vector own[2];                                                                             \
        EACH_OF (part, parts)                                                                      \
            own[part] = (value);                                                                   \
        im[i] = own[parts - 1], re[i] = own[0];                                                    \
    }
#define LOAD_EACH(value, elements)                                                                 \
    for (int64_t i = 0; i < block.vectors; i++)                                                    \
    LOAD_ONE(value, elements)
#define DENSE load_part((const char *)at, type, parts, (int)part, count, false)
    if (type == FERRY_I64 && channel->port.kind == PORT_POSITION)
        LOAD_EACH(load_positions(at, stride), 0)
    else if (channel->stepping == IS_STILL)
        LOAD_EACH(splat(real_at(at, type, (int)part)), 0)
    else if (channel->stepping != IS_DENSE)
        LOAD_EACH(load_strided(at, stride, type, parts, (int)part, count), elements_in(block, i))
    else if (block.is_whole)
        EACH_VECTOR (i)
            LOAD_ONE(DENSE, lanes)
    else if (block.goes_down)
        LOAD_EACH(DENSE, block.columns)
    else
        LOAD_EACH(DENSE, elements_in(block, i))
    for (int64_t i = block.vectors; i < BLOCK_VECTORS; i++) {
        re[i] = im[i] = (vector){0};
        __asm__(""); /* or it would be a call of memset */
    }
}

INLINE void store_slots_as(const struct walk *walk, const struct channel *channel, int type,
                           int parts)
{
    const vector *const re = slot_of(walk, channel, 0), *const im =
                                                            slot_of(walk, channel, parts - 1);
    const struct block block = walk->run.block;
    const struct spread to = spread_at(&channel->home);
#define STORE_DENSE(count, streams)                                                                \
    store_parts(to.at + i * to.pitch, type, parts, re[i], im[i], count, false, streams)
    if (channel->stepping != IS_DENSE)
        for (int64_t i = 0; i < block.vectors; i++)
            store_strided((uintptr_t)to.at + (uintptr_t)(i * to.pitch),
                          channel->home.pace->stride[COLUMNS], type, parts, re[i], im[i],
                          elements_in(block, i));
    else if (!block.is_whole)
        for (int64_t i = 0; i < block.vectors; i++)
            STORE_DENSE(elements_in(block, i), false);
    else if (walk->streams && !channel->port.reads && (uintptr_t)to.at % LINE_BYTES == 0)
        EACH_VECTOR (i)
            STORE_DENSE(lanes, true);
    else
        EACH_VECTOR (i)
            STORE_DENSE(lanes, false);
}

// NOLINTBEGIN(bugprone-branch-clone): some branches are alike in floats
#define BY_FLOATING_TYPE(action)                                                                   \
    if (is_own_precision(type) && !type_is_complex(type))                                          \
        action(walk, channel, REAL_TYPE, 1);                                                       \
    else if (is_own_precision(type))                                                               \
        action(walk, channel, REAL_TYPE, 2);                                                       \
    else if (type == FERRY_F32)                                                                    \
        action(walk, channel, FERRY_F32, 1);                                                       \
    else                                                                                           \
        action(walk, channel, FERRY_F32, 2)

static __attribute__((noinline)) void load_slots(const struct walk *walk,
                                                 const struct channel *channel)
{
    const int type = channel->port.type;
    if (REAL_BYTES == 8 && type == FERRY_I32)
        load_slots_as(walk, channel, FERRY_I32, 1);
    else if (REAL_BYTES == 8 && type == FERRY_I64)
        load_slots_as(walk, channel, FERRY_I64, 1);
    else
        BY_FLOATING_TYPE(load_slots_as);
}

static __attribute__((noinline)) void store_slots(const struct walk *walk,
                                                  const struct channel *channel)
{
    const int type = channel->port.type;
    BY_FLOATING_TYPE(store_slots_as);
}
// NOLINTEND(bugprone-branch-clone)

INLINE const struct pace *pace_of(struct walk *walk, int64_t column, int64_t row, int64_t plane)
{
    struct pace *pace = walk->pace;
    for (; pace < walk->pace + walk->paces; pace++)
        if (pace->stride[COLUMNS] == column && pace->stride[ROWS] == row &&
            pace->stride[PLANES] == plane)
            return pace;
    walk->paces++;
    *pace = (struct pace){0, 0, {column, row, plane}};
    return pace;
}

INLINE void open_channel(struct walk *walk, struct port port, struct home home, int64_t ahead)
{
    const int64_t *const stride = home.pace->stride, width = type_width(port.type);
    const bool is_dense = port.kind == PORT_ARRAY && stride[COLUMNS] == width;
    const bool is_still = !stride[COLUMNS] && !port.writes, streams = walk->streams && !port.reads;
    const bool in_place = is_dense && port.type == REAL_TYPE && !streams;
    struct channel *const channel = &walk->channel[walk->channels];
    *channel = (struct channel){port,
                                (char)(is_still   ? IS_STILL
                                       : is_dense ? IS_DENSE
                                                  : IS_STRIDED),
                                home, is_dense && !streams ? ahead : 0};
    if (is_still && !stride[ROWS] && !stride[PLANES]) {
        load_slots(walk, channel);
        return;
    }
    if (in_place)
        walk->in_place[port.first_register] = home;
    EACH_OF (kind, BLOCK_KINDS) {
        struct moves *const moves = &walk->moves[kind];
        if (kind == PARTIAL || !(in_place || (kind == NEXT_WHOLE && is_still))) {
            if (port.reads)
                moves->load[moves->loads++] = (uint8_t)walk->channels;
            if (port.writes)
                moves->store[moves->stores++] = (uint8_t)walk->channels;
        }
    }
    walk->channels++;
    for (int64_t byte = 0; channel->ahead && byte < width; byte += REAL_BYTES)
        walk->ahead[walk->aheads++] =
            (struct home){home.origin + (uintptr_t)(ahead + byte * BLOCK), home.pace};
}

INLINE void open_channels(struct walk *walk, const struct stage *stage)
{
    static const struct pace of_slots = {0, VECTOR_BYTES, {0}};
    const struct box *const box = walk->run.box;
    const struct program *const program = walk->run.program;
    for (int r = 0; r < stage->registers; r++)
        walk->in_slots[r] = walk->in_place[r] =
            (struct home){(uintptr_t)&walk->slots[r], &of_slots};
    walk->channels = walk->paces = walk->aheads = 0;
    EACH_OF (kind, BLOCK_KINDS)
        walk->moves[kind].loads = walk->moves[kind].stores = 0;
    walk->run.block = (struct block){BLOCK_VECTORS, BLOCK, false, true};
    for (int p = stage->first_port; p < stage->first_port + stage->ports; p++)
        if (program->port[p].reads || program->port[p].writes)
            open_channel(walk, program->port[p],
                         (struct home){(uintptr_t)box->at[p],
                                       pace_of(walk, box->stride[COLUMNS][p], box->stride[ROWS][p],
                                               box->stride[PLANES][p])},
                         box->ahead ? box->ahead[p] : 0);
    const int64_t row_bytes = box->extent[COLUMNS] * (int64_t)sizeof(double);
    for (int r = 0; stage == &program->finish && r < program->reductions; r++)
        open_channel(
            walk, (struct port){FERRY_F64, (uint8_t)r, .reads = true},
            (struct home){(uintptr_t)(box->totals + r * box->pitch),
                          pace_of(walk, sizeof(double), row_bytes, row_bytes * box->extent[ROWS])},
            0);
}

/* A band has a struct strands for each row and reduction, in the slots after the registers. */
INLINE struct strands *strands_of(const struct walk *walk, int64_t reduction)
{
    return (struct strands *)(walk->slots + walk->run.program->loop.registers) +
           reduction * BLOCK_VECTORS;
}

INLINE double *totals_at(const struct walk *walk, int64_t column, int64_t row, int64_t plane)
{
    const struct box *const box = walk->run.box;
    if (walk->totals_rows)
        return (double *)(strands_of(walk, 0) + (row & (BLOCK_VECTORS - 1))) +
               (column & (VECTOR_BYTES / 4 - 1));
    return box->totalling == TOTAL_A_COLUMN ? box->totals + plane * box->extent[COLUMNS] + column
                                            : NULL;
}

/* Blocks of one form, side by side from a place on. */
static void run_blocks(struct walk *walk, struct block block, int64_t count, int64_t column,
                       int64_t row, int64_t plane)
{
    struct run *const run = &walk->run;
    struct pace *const paces_end = walk->pace + walk->paces;
    run->block = block;
    run->home = block.is_whole ? walk->in_place : walk->in_slots;
    for (struct pace *pace = walk->pace; pace < paces_end; pace++) {
        const int64_t *const stride = pace->stride;
        pace->offset = column * stride[COLUMNS] + row * stride[ROWS] + plane * stride[PLANES];
        pace->pitch = block.goes_down ? stride[ROWS] : lanes * stride[COLUMNS];
    }
    const struct ahead ahead = {walk->ahead, walk->ahead + (block.goes_down ? 0 : walk->aheads)};
    const struct moves *moves = &walk->moves[block.is_whole ? FIRST_WHOLE : PARTIAL];
    for (const union cell *code = walk->first;; code = walk->varying) {
        for (int i = 0; i < moves->loads; i++)
            load_slots(walk, &walk->channel[moves->load[i]]);
        if (run->program->reductions)
            run->totals = totals_at(walk, column, row, plane);
        execute(run, code, walk->end, ahead);
        /* Port 0 goes last: it decides a swap of an array with itself. */
        for (int i = moves->stores - 1; i >= 0; i--)
            store_slots(walk, &walk->channel[moves->store[i]]);
        if (--count == 0)
            return;
        moves += moves == &walk->moves[FIRST_WHOLE];
        column += block.columns;
        for (struct pace *pace = walk->pace; pace < paces_end; pace++)
            pace->offset += block.columns * pace->stride[COLUMNS];
    }
}

/* Columns `first` to `end` - 1 of a row. */
INLINE void run_along(struct walk *walk, int64_t first, int64_t end, int64_t row, int64_t plane)
{
    const int64_t whole = (end - first) / BLOCK, rest = (end - first) % BLOCK;
    if (whole)
        run_blocks(walk, (struct block){BLOCK_VECTORS, BLOCK, false, true}, whole, first, row,
                   plane);
    if (rest)
        run_blocks(walk,
                   (struct block){(uint8_t)divide_up(rest, lanes), (uint8_t)rest, false, false}, 1,
                   end - rest, row, plane);
}

/* The elements of a row that come before its first port is on a line, so that it can stream. */
INLINE int64_t head_of(const struct walk *walk, int64_t row, int64_t plane)
{
    const struct channel *const lead = walk->channel;
    const int64_t *const stride = lead->home.pace->stride;
    const uintptr_t start =
        lead->home.origin + (uintptr_t)(row * stride[ROWS] + plane * stride[PLANES]);
    return lead->stepping == IS_DENSE ? (int64_t)(-start % LINE_BYTES) / stride[COLUMNS] : 0;
}

/* Blocks that go down would each touch a line of every row, so the band does it for them all. */
static void prefetch_band(const struct walk *walk, int64_t column, int64_t top, int64_t rows,
                          int64_t plane)
{
    for (const struct channel *own = walk->channel; own < walk->channel + walk->channels; own++) {
        const int64_t *const stride = own->home.pace->stride;
        const int64_t end = walk->run.box->extent[COLUMNS] * stride[COLUMNS];
        const uintptr_t start = own->home.origin + (uintptr_t)(plane * stride[PLANES] + own->ahead);
        for (int64_t row = top; own->ahead && row < top + rows; row++)
            for (int64_t byte = column * stride[COLUMNS]; byte < end; byte += 64)
                __builtin_prefetch((const void *)(start + (uintptr_t)(row * stride[ROWS] + byte)));
    }
}

INLINE void run_band(struct walk *walk, int64_t top, int64_t rows, int64_t plane)
{
    const int64_t columns = walk->run.box->extent[COLUMNS];
    const int64_t rest = walk->streams || columns % BLOCK > rows * lanes ? 0 : columns % BLOCK;
    const int64_t along = columns - rest;
    for (int64_t row = top; along && row < top + rows; row++) {
        const int64_t head = walk->streams ? head_of(walk, row, plane) : 0;
        run_along(walk, 0, head, row, plane);
        run_along(walk, head, along, row, plane);
    }
    if (rest && walk->aheads)
        prefetch_band(walk, along, top, rows, plane);
    if (rest >= lanes)
        run_blocks(walk, (struct block){(uint8_t)rows, LANES, true, rows == BLOCK_VECTORS},
                   rest / lanes, along, top, plane);
    if (rest % lanes)
        run_blocks(walk, (struct block){(uint8_t)rows, (uint8_t)(rest % lanes), true, false}, 1,
                   columns - rest % lanes, top, plane);
}

/* Empties the rows' strands, into their own totals or else into `all`. */
INLINE void close_band(enum reduction kind, struct strands *strands, int64_t rows, double *totals,
                       doubles *all)
{
    if (totals && rows == BLOCK_VECTORS) {
        doubles ended[BLOCK_VECTORS];
        EACH_VECTOR (i) {
            ended[i] = end_row(kind, strands[i]);
            strands[i] = open_along(kind);
        }
        for (int64_t i = 0; i < BLOCK_VECTORS; i += VECTOR_BYTES / 8)
            close_together(kind, ended + i, totals + i);
        return;
    }
    for (int64_t i = 0; i < rows; i++) {
        const doubles ended = end_row(kind, strands[i]);
        strands[i] = open_along(kind);
        if (totals)
            totals[i] = close_lanes(kind, ended);
        else
            *all = join_doubles(kind, *all, ended);
    }
}

void ISA_NAME(INTERPRETER)(const struct interpreter *interpreter, const struct box *box)
{
    const struct program *const program = interpreter->program;
    const struct stage *const stage = interpreter->stage;
    struct walk walk;
    walk.run.program = program;
    walk.run.box = box;
    walk.run.constants[0] = (uintptr_t)box->scalar - FIRST_SCALAR * sizeof(double);
    walk.run.constants[1] = (uintptr_t)program->cell - FIRST_LITERAL * sizeof(double);
    walk.slots = interpreter->slots;
    walk.first = program->cell + stage->first_cell;
    walk.varying = walk.first + (interpreter->hoists ? stage->invariant : 0);
    walk.end = walk.first + stage->instructions;
    walk.totals_rows =
        stage == &program->loop && program->reductions && box->totalling != TOTAL_A_COLUMN;
    walk.run.pitch = walk.totals_rows ? BLOCK_VECTORS * VECTOR_BYTES / 4 : box->pitch;
    /* A head and a tail take a block each, which a short row does not repay. */
    walk.streams = box->streams && box->extent[COLUMNS] >= 8 * (int64_t)BLOCK;
    open_channels(&walk, stage);

    const int reductions = walk.totals_rows ? program->reductions : 0;
    doubles all[MAX_REDUCTIONS];
    for (int r = 0; r < reductions; r++) {
        const struct strands nothing = open_along((enum reduction)program->reduction[r]);
        all[r] = nothing.first;
        for (int64_t i = 0; i < min64(box->extent[ROWS], BLOCK_VECTORS); i++)
            strands_of(&walk, r)[i] = nothing;
    }
    const bool has_one_total = box->totalling == ONE_TOTAL;
    for (int64_t plane = 0; plane < box->extent[PLANES]; plane++)
        for (int64_t top = 0; top < box->extent[ROWS]; top += BLOCK_VECTORS) {
            const int64_t rows = min64(box->extent[ROWS] - top, BLOCK_VECTORS);
            run_band(&walk, top, rows, plane);
            for (int r = 0; r < reductions; r++) {
                double *const totals =
                    has_one_total ? NULL
                                  : box->totals + r * box->pitch + plane * box->extent[ROWS] + top;
                if (program->reduction[r] == REDUCE_SUM)
                    close_band(REDUCE_SUM, strands_of(&walk, r), rows, totals, &all[r]);
                else
                    close_band((enum reduction)program->reduction[r], strands_of(&walk, r), rows,
                               totals, &all[r]);
            }
        }
    for (int r = 0; has_one_total && r < reductions; r++)
        close_box((enum reduction)program->reduction[r], all[r], box->totals + r * box->pitch);
}
