#include "memory/report.h"

#include "core/entry.h"
#include "memory/block.h"
#include "memory/mapping.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct report {
    char *text;
    size_t capacity, length;
};

__attribute__((format(printf, 2, 3))) static void append(struct report *report, const char *format,
                                                         ...)
{
    const size_t room = report->length < report->capacity ? report->capacity - report->length : 0;
    va_list arguments;
    va_start(arguments, format);
    report->length +=
        (size_t)vsnprintf(room ? report->text + report->length : NULL, room, format, arguments);
    va_end(arguments);
}

/* Escaped, so that no label can end its line or command a terminal. */
static void append_label(struct report *report, const char *label)
{
    append(report, " \"");
    for (const unsigned char *c = (const unsigned char *)label; *c; c++) {
        if (*c < ' ' || *c == 0x7F)
            append(report, "\\x%02x", *c);
        else
            append(report, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c);
    }
    append(report, "\"");
}

void report_line(struct report *report, const char *what, int device, const void *address,
                 int64_t bytes, const char *label)
{
    append(report, "%s: %" PRId64 " bytes at %p for %s", what, bytes, address,
           device_phrase(device).text);
    if (label && *label)
        append_label(report, label);
    append(report, "\n");
}

ferry_status label_copy(const char *label, char **copy)
{
    NEED(label);
    *copy = strdup(label);
    return *copy ? FERRY_OK : FAIL(FERRY_ERR_MEMORY, "out of memory on the host, for label");
}

static void report_block(struct block *block, void *report)
{
    const int use = LOAD(block->use);
    if (use != BLOCK_PLAIN && use != BLOCK_POOLED)
        return;
    char what[32];
    (void)snprintf(what, sizeof what, "%s %s", kind_name(LOAD(block->kind)),
                   use == BLOCK_POOLED ? "pool block" : "memory");
    report_line(report, what, LOAD(block->device), block_data(block), LOAD(block->bytes),
                LOAD(block->label));
}

ferry_status ferry_memory_report(char *text, size_t capacity, size_t *length)
{
    TRY(enter(__func__));
    if (capacity > 0) {
        NEED(text);
        text[0] = '\0';
    }
    struct report report = {.text = text, .capacity = capacity};
    registry_visit(report_block, &report);
    mappings_report(&report);
    const struct reclaimer *const managed = LOAD(reclaimer);
    if (managed)
        managed->report(&report);
    if (length)
        *length = report.length;
    return FERRY_OK;
}
