#include "formula/steps.h"

#include "core/count.h"
#include "layout/view.h"

#include <string.h>

static bool add_word(struct step_key *key, uint64_t word)
{
    if (key->word[0] == COUNT_OF(key->word))
        return false;
    key->word[key->word[0]++] = word;
    return true;
}

static bool add_instruction(struct step_key *key, const struct program *program,
                            struct instruction instruction)
{
    uint64_t word = (uint64_t)instruction.op << 8 | instruction.to;
    for (int i = 0; i < inputs_of((enum opcode)instruction.op); i++) {
        const int input = instruction_input(instruction, i);
        word = word << 16 | (uint64_t)(input < FIRST_LITERAL ? input : FIRST_LITERAL);
        if (input < FIRST_LITERAL)
            continue;
        uint64_t bits;
        memcpy(&bits, &program->cell[input - FIRST_LITERAL], sizeof bits);
        (void)add_word(key, bits);
    }
    return add_word(key, word << 16 * (3 - inputs_of((enum opcode)instruction.op)));
}

bool step_key_of(struct step_key *key, const struct program *program, const struct stage *stage)
{
    const bool is_loop = stage == &program->loop;
    key->word[0] = 1;
    if (program->has_positions || program->fetches)
        return false;
    bool fits =
        add_word(key, (uint64_t)stage->instructions << 24 | (uint64_t)stage->ports << 16 |
                          (uint64_t)program->reductions << 8 | (is_loop && program->single));
    for (int r = 0; is_loop && r < program->reductions; r++)
        fits &= add_word(key, program->reduction[r]);
    for (int p = stage->first_port; p < stage->first_port + stage->ports; p++) {
        const struct port port = program->port[p];
        /* A finish runs once for each result, so it can ask for the precision when it runs. */
        const uint64_t type = is_loop ? port.type : type_is_complex(port.type);
        fits &= add_word(key, type << 2 | (uint64_t)port.reads << 1 | port.writes);
    }
    for (int i = 0; fits && i < stage->instructions; i++)
        fits = add_instruction(key, program, program->cell[stage->first_cell + i].instruction);
    return fits;
}

static uint8_t find_step(const uint64_t *keys, const struct program *program,
                         const struct stage *stage)
{
    struct step_key key;
    if (!step_key_of(&key, program, stage))
        return 0;
    for (uint8_t number = 1; *keys; number++, keys += *keys)
        if (*keys == key.word[0] && memcmp(keys, key.word, *keys * sizeof *keys) == 0)
            return number;
    return 0;
}

static bool reads_scalars(const struct program *program, const struct stage *stage)
{
    for (int i = 0; i < stage->instructions; i++) {
        const struct instruction instruction = program->cell[stage->first_cell + i].instruction;
        for (int k = 0; k < inputs_of((enum opcode)instruction.op); k++)
            if (instruction_input(instruction, k) >= FIRST_SCALAR &&
                instruction_input(instruction, k) < FIRST_LITERAL)
                return true;
    }
    return false;
}

void program_find_steps(struct program *program)
{
    program->step = find_step(loop_keys, program, &program->loop);
    program->finish_step = find_step(finish_keys, program, &program->finish);
    program->finish_reads_scalars = reads_scalars(program, &program->finish);
}
