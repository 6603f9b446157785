#include "sanitize/instruction.h"

#include <stdbool.h>

/* As VEX and EVEX number the prefixes that choose among an opcode's forms. */
enum prefix { NO_PREFIX, PREFIX_66, PREFIX_F3, PREFIX_F2 };

/* Of the opcodes that follow 0F. */
static bool takes_whole_vector(unsigned opcode, unsigned prefix)
{
    switch (opcode) {
    case 0x10: /* movups and movupd, in and out; with F3 or F2 these move a scalar */
    case 0x11:
    case 0x28: /* movaps and movapd */
    case 0x29:
    case 0x58: /* add, multiply, subtract, divide */
    case 0x59:
    case 0x5C:
    case 0x5E:
        return prefix <= PREFIX_66;
    case 0x6F: /* movdqa and movdqu; with no prefix they are MMX's */
    case 0x7F:
        return prefix != NO_PREFIX;
    default:
        return false;
    }
}

static int bytes_of(unsigned opcode, unsigned prefix, unsigned length)
{
    return takes_whole_vector(opcode, prefix) ? 16 << length : 1;
}

int instruction_bytes(const unsigned char *code)
{
    enum { EVEX = 0x62, LONG_VEX = 0xC4, SHORT_VEX = 0xC5, REX = 0x40, MAP_0F = 1 };
    enum { MASK_OR_BROADCAST = 0x17 };
    if (code[0] == EVEX)
        return (code[1] & 7) == MAP_0F && !(code[3] & MASK_OR_BROADCAST)
                   ? bytes_of(code[4], code[2] & 3, code[3] >> 5 & 3)
                   : 1;
    if (code[0] == LONG_VEX)
        return (code[1] & 31) == MAP_0F ? bytes_of(code[3], code[2] & 3, code[2] >> 2 & 1) : 1;
    if (code[0] == SHORT_VEX)
        return bytes_of(code[2], code[1] & 3, code[1] >> 2 & 1);
    const enum prefix prefix = code[0] == 0x66   ? PREFIX_66
                               : code[0] == 0xF3 ? PREFIX_F3
                                                 : NO_PREFIX;
    code += prefix != NO_PREFIX;
    code += (code[0] & 0xF0) == REX;
    return code[0] == 0x0F ? bytes_of(code[1], prefix, 0) : 1;
}
