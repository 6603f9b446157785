/* What a name stands for: an operand, an index or a temporary. It adds their nodes. */
#include "formula/parser.h"

uint16_t add_parsed_node(struct parser *parser, struct node node)
{
    struct node *const nodes = nodes_in_hand(parser);
    int *const count = is_aside(parser) ? &parser->nodes_aside : &parser->nodes;
    for (int i = 0; i < node.children; i++) {
        const int own = nodes[node.child[i]].need;
        int earlier = 0;
        for (int k = 0; k < node.children; k++)
            earlier +=
                nodes[node.child[k]].need > own || (nodes[node.child[k]].need == own && k < i);
        if (own + earlier > node.need)
            node.need = (uint8_t)(own + earlier);
    }
    nodes[*count] = node;
    return (uint16_t)(*count)++;
}

uint32_t formula_targets(const struct formula *formula)
{
    uint32_t targets = 0;
    for (int s = 0; s < formula->statements; s++)
        if (formula->statement[s].references)
            targets |= 1U << formula->statement[s].reference->operand;
    return targets;
}

/* The number of a name in a list, which gains it if it is new. -1 if there is no room. */
static int number_of(const struct formula *formula, struct word name, struct word *list, int count,
                     int capacity)
{
    for (int i = 0; i < count; i++)
        if (same_word(formula, name, list[i]))
            return i;
    if (count == capacity)
        return -1;
    list[count] = name;
    return count;
}

int find_operand(const struct formula *formula, struct word name)
{
    for (int k = 0; k < formula->operands; k++)
        if (same_word(formula, name, formula->operand[k]))
            return k;
    return -1;
}

bool is_listed(const struct parser *parser, struct word name)
{
    return parser->has_list && find_operand(parser->formula, name) >= 0;
}

bool is_number_operand(const struct parser *parser, struct word name)
{
    const int operand = find_operand(parser->formula, name);
    return operand >= 0 && (parser->has_list || parser->formula->numbers >> operand & 1);
}

const struct range *find_range(const struct parser *parser, struct word name)
{
    for (int i = parser->ranges - 1; i >= 0; i--)
        if (same_word(parser->formula, name, parser->formula->range[i].index))
            return &parser->formula->range[i];
    return NULL;
}

const struct temporary *find_temporary(const struct parser *parser, struct word name)
{
    for (int i = parser->temporaries - 1; i >= 0; i--)
        if (same_word(parser->formula, name, parser->temporary[i].name))
            return &parser->temporary[i];
    return NULL;
}

bool was_index(const struct parser *parser, struct word name)
{
    for (int i = 0; i < parser->subscripts; i++)
        if (same_word(parser->formula, name, parser->formula->subscript[i].index))
            return true;
    return find_range(parser, name);
}

/* Whether the name stands bare as a subscript later in the statement. A temporary has no target to
   name its indices, so the rest of the text counts for one. */
static bool is_later_subscript(const struct parser *parser, struct word name)
{
    uint64_t lists = 0; /* a bit for each open parenthesis that holds subscripts */
    struct word before = name;
    bool after_name = false, starts_subscript = false, found = false;
    for (struct parser ahead = *parser;
         ahead.kind != TOKEN_END || (!parser->statement && ahead.token.length);
         next_token(&ahead)) {
        if (found && at_symbol(&ahead, ", )"))
            return true;
        found = starts_subscript && same_word(parser->formula, ahead.token, name);
        if (at_symbol(&ahead, "("))
            lists = lists << 1 | (after_name && !is_call(&ahead, before));
        lists >>= at_symbol(&ahead, ")");
        starts_subscript = lists & 1 && at_symbol(&ahead, "( ,");
        after_name = ahead.kind == TOKEN_NAME;
        before = ahead.token;
    }
    return false;
}

bool is_index_as_number(const struct parser *parser, struct word name)
{
    const struct statement *const statement = parser->statement;
    if (find_operand(parser->formula, name) >= 0)
        return false;
    for (int i = 0; statement && i < statement->indices; i++)
        if (same_word(parser->formula, name, statement->index[i]))
            return true;
    return find_range(parser, name) || (!statement && was_index(parser, name)) ||
           is_later_subscript(parser, name);
}

ferry_status take_operand(struct parser *parser, struct word name, int *operand)
{
    struct formula *const formula = parser->formula;
    if (find_temporary(parser, name))
        return REFUSE(formula, name, "%.*s is a temporary, so only := can give it a value",
                      SPELL(formula, name));
    const bool is_unlisted = parser->has_list && !is_listed(parser, name);
    if (find_range(parser, name) || (is_unlisted && was_index(parser, name)))
        return REFUSE(formula, name, "%.*s is an index, %s", SPELL(formula, name),
                      find_range(parser, name) || at_symbol(parser, "(")
                          ? "so it is no array and no target"
                          : "but has no range, and no array in this statement has it");
    if (is_unlisted)
        return REFUSE(formula, name, "%.*s is not among the operands that `with` lists%s",
                      SPELL(formula, name),
                      parser->subscript ? "; if it is an index, it needs a range" : "");
    *operand = number_of(formula, name, formula->operand, formula->operands, MAX_OPERANDS);
    if (*operand < 0)
        return REFUSE(formula, name, "%.*s is one name more than the limit of %d operands",
                      SPELL(formula, name), MAX_OPERANDS);
    if (*operand == formula->operands && (parser->subscript || was_index(parser, name)) &&
        !formula->doubt.length)
        formula->doubt = name;
    formula->operands += *operand == formula->operands;
    return FERRY_OK;
}

ferry_status add_name_to_position(struct parser *parser, struct word name, uint16_t *out)
{
    struct formula *const formula = parser->formula;
    struct subscript *const subscript = parser->subscript;
    const struct range *const range = find_range(parser, name);
    int operand = THE_INDEX;
    if (at_symbol(parser, "(") || find_temporary(parser, name))
        return REFUSE(formula, name, "%.*s is %s, but %s", SPELL(formula, name),
                      at_symbol(parser, "(") ? "an array" : "a temporary",
                      subscript ? "a subscript is m*i + c with plain numbers, or else an element "
                                  "of an integer array alone"
                                : "a range takes only plain numbers");
    if (range && subscript) {
        if (subscript->range && subscript->range != range)
            return REFUSE(formula, name, "a subscript has at most one index, but %.*s is a second",
                          SPELL(formula, name));
        subscript->index = name;
        subscript->range = range;
    } else if (was_index(parser, name) && !is_number_operand(parser, name)) {
        return REFUSE(formula, name, "the index %.*s %s; if it is a number, list it in `with`",
                      SPELL(formula, name),
                      subscript ? "needs a range, unless it stands bare" : "cannot end a range");
    } else {
        TRY(take_operand(parser, name, &operand));
        formula->numbers |= 1U << operand;
    }
    *out = add_parsed_node(
        parser, (struct node){NODE_REFERENCE, .reference = (uint16_t)operand, .word = name});
    return FERRY_OK;
}

static bool same_subscript(const struct formula *formula, const struct subscript *a,
                           const struct subscript *b)
{
    if (a->is_indirect || b->is_indirect)
        return a->is_indirect && b->is_indirect && a->by == b->by;
    const int last = a->position.root - a->position.first;
    if (!same_word(formula, a->index, b->index) || last != b->position.root - b->position.first)
        return false;
    for (int n = 0; (a->range || !a->index.length) && n <= last; n++) {
        const struct node *const x = &formula->aside[a->position.first + n];
        const struct node *const y = &formula->aside[b->position.first + n];
        if (x->kind != y->kind || x->code != y->code || x->reference != y->reference ||
            x->number != y->number)
            return false;
        /* Constants that were worked out stay among the nodes, so their order does not tell all. */
        for (int i = 0; i < x->children; i++)
            if (x->child[i] - a->position.first != y->child[i] - b->position.first)
                return false;
    }
    return true;
}

static bool same_reference(const struct formula *formula, const struct reference *a,
                           const struct reference *b)
{
    if (a->role == POSITION && b->role == POSITION)
        return a->index[0] == b->index[0];
    bool same = a->operand == b->operand && a->subscripts == b->subscripts && a->role == b->role &&
                a->owner == b->owner && a->axis == b->axis;
    for (int i = 0; same && i < a->subscripts; i++)
        same = same_subscript(formula, &a->subscript[i], &b->subscript[i]);
    return same;
}

ferry_status add_reference(struct parser *parser, struct reference made, int *number)
{
    const struct formula *const formula = parser->formula;
    struct statement *const statement = parser->statement;
    for (int i = 0; i < made.subscripts; i++) {
        const struct word name = made.subscript[i].index;
        if (!name.length)
            continue;
        const struct range *const range = find_range(parser, name);
        if (range != made.subscript[i].range)
            return REFUSE(formula, name,
                          "a temporary has the index %.*s, which gets a new range before its use",
                          SPELL(formula, name));
        const int index = number_of(formula, name, statement->index, statement->indices, MAX_AXES);
        if (index < 0)
            return REFUSE(formula, name, "a statement has a limit of %d indices", MAX_AXES);
        statement->indices += index == statement->indices;
        if (made.role != FETCHED)
            made.index[made.rank++] = (uint8_t)index;
    }
    int arrays = made.subscripts && made.role <= FETCHED;
    for (*number = 0; *number < statement->references; ++*number) {
        const struct reference *const old = &statement->reference[*number];
        if (same_reference(formula, old, &made))
            return FERRY_OK;
        arrays += old->subscripts && old->role <= FETCHED;
    }
    if (arrays > MAX_ARRAY_REFERENCES || statement->references == MAX_REFERENCES)
        return REFUSE(formula, made.name,
                      "a statement has a limit of %d different array references%s",
                      MAX_ARRAY_REFERENCES,
                      arrays > MAX_ARRAY_REFERENCES ? "" : ", of which an indirect one is several");
    made.first_read = UINT16_MAX;
    statement->reference[statement->references++] = made;
    return FERRY_OK;
}

uint16_t add_read_node(struct parser *parser, struct node node)
{
    if (parser->statement) {
        struct reference *const reference = &parser->statement->reference[node.reference];
        *(parser->in_reduction ? &reference->read_inside : &reference->read_outside) = true;
        if (node.word.start < reference->first_read)
            reference->first_read = node.word.start;
    }
    node.kind = NODE_REFERENCE;
    node.need = 1;
    return add_parsed_node(parser, node);
}

void forget_copies(const struct parser *parser)
{
    if (parser->copy_of)
        memset(parser->copy_of, 0, (size_t)parser->nodes_aside * sizeof *parser->copy_of);
}

ferry_status copy_temporary(struct parser *parser, struct word name, int root, uint16_t *out)
{
    enum { WANTED = UINT16_MAX };
    const struct node *const aside = parser->formula->aside;
    uint16_t *const copy_of = parser->copy_of;
    copy_of[root] = copy_of[root] ? copy_of[root] : WANTED;
    for (int n = root; n >= 0; n--)
        for (int i = 0; copy_of[n] == WANTED && i < aside[n].children; i++)
            if (!copy_of[aside[n].child[i]])
                copy_of[aside[n].child[i]] = WANTED;
    for (int n = 0; n <= root; n++) {
        if (copy_of[n] != WANTED)
            continue;
        if (parser->nodes >= MAX_NODES - NODES_PER_BYTE * MAX_TEXT_BYTES)
            return REFUSE(parser->formula, name,
                          "with its temporaries, the formula passes the limit of %d operations",
                          MAX_NODES - NODES_PER_BYTE * MAX_TEXT_BYTES);
        struct node node = aside[n];
        for (int i = 0; i < node.children; i++)
            node.child[i] = copy_of[node.child[i]] - 1;
        int number = 0;
        if (node.kind == NODE_REFERENCE)
            TRY(add_reference(parser, parser->read[node.reference], &number));
        node.reference = (uint16_t)number;
        node.origin = (uint16_t)(n + 1);
        copy_of[n] = 1 + (node.kind == NODE_REFERENCE ? add_read_node(parser, node)
                                                      : add_parsed_node(parser, node));
    }
    *out = copy_of[root] - 1;
    return FERRY_OK;
}
