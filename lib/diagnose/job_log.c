/* Follows each rule's wordings through the lines of a log. */
#include "diagnose/lines.h"
#include "diagnose/tally.h"
#include "rules/phrases.h"

#include <string.h>

#define WRITER_SLOTS 16384
#define MARK_SLOTS 16
#define LIKENESS_SLOTS 32
#define COPY_REACH 1000 /* lines between two processes' copies of a line */

/* One rank's or process's share of the log, so that its lines read as if no others came between. */
struct writer {
    uint32_t name, state;
    uint64_t offset;
};

/* Where a step of a wording was last reached. An offset of 0 is never. */
struct marks {
    uint64_t offset;                     /* in the whole log */
    struct writer by_writer[MARK_SLOTS]; /* in each writer's share */
};

struct likeness {
    uint32_t hash, writer;
    unsigned copies;
    uint64_t part;
};

struct progress {
    uint64_t matched, cancelled, ended; /* parts: lines, or pieces of a long one */
    size_t once; /* 1 + the phrase that ended the last match, if it is printed once in a run */
    struct likeness recent[LIKENESS_SLOTS];
};

struct fp_job_log {
    struct fp_symptoms symptoms;
    const struct fp_phrases *phrases;
    struct fp_tally *tallies;       /* by symptom */
    struct progress *progress;      /* by symptom */
    struct fp_quote *openings;      /* by wording */
    struct marks *marks;            /* by step */
    size_t *matched, matched_count; /* the symptoms in this part */

    const struct fp_line *line;
    struct writer *writer;
    uint64_t part, offset, last_command;
    struct {
        uint64_t start; /* its first bytes */
        size_t length;
    } previous;
    struct writer writers[WRITER_SLOTS];
    struct fp_lines lines;
};

/* Quotes the line, or as much of it as fits around the phrase that ends at `end`. */
static void quote(const struct fp_job_log *log, size_t phrase, size_t end, struct fp_quote *out)
{
    const struct fp_line *line = log->line;
    size_t lead = FP_QUOTE_MAX * 2 / 3;
    size_t start = line->length > FP_QUOTE_MAX && end > lead ? end - lead : 0;
    const char *text = line->text + start;
    size_t length = line->length - start, letters = log->symptoms.uses[phrase].letters;
    if (end < 2 * letters && fp_count_letters(line->text, end) < letters) { /* it was wrapped */
        text = log->symptoms.phrases.items[phrase];
        length = log->symptoms.uses[phrase].length;
    }
    length = length < FP_QUOTE_MAX ? length : FP_QUOTE_MAX;
    memcpy(out->text, text, length);
    out->text[length] = '\0';
    out->line = line->number;
}

static void tidy(struct fp_quote *quote)
{
    size_t kept = 0;
    for (const char *at = quote->text; *at; at++)
        if ((uint8_t)*at > ' ')
            quote->text[kept++] = (char)((uint8_t)*at > '~' ? '?' : *at);
        else if (kept && quote->text[kept - 1] != ' ')
            quote->text[kept++] = ' ';
    quote->text[kept - (kept && quote->text[kept - 1] == ' ')] = '\0';
}

static bool is_within(uint64_t earlier, uint64_t now, const struct fp_phrase_use *use)
{
    return earlier && earlier < now && now - earlier <= use->gap + use->length;
}

static bool continues_wording(const struct fp_job_log *log, const struct fp_phrase_use *use,
                              size_t end)
{
    const struct marks *before = &log->marks[use->step - 1];
    const struct writer *own = &before->by_writer[log->writer->name % MARK_SLOTS];
    return is_within(before->offset, log->offset + end, use) ||
           (own->name == log->writer->name &&
            is_within(own->offset, log->writer->offset + end, use));
}

static void reach_step(struct fp_job_log *log, size_t phrase, size_t end)
{
    const struct fp_phrase_use *use = &log->symptoms.uses[phrase];
    struct fp_tally *tally = &log->tallies[use->symptom];
    if (log->line->is_echo || (use->gap && !continues_wording(log, use, end)))
        return;
    if (!use->is_last) {
        struct marks *marks = &log->marks[use->step];
        marks->offset = log->offset + end;
        marks->by_writer[log->writer->name % MARK_SLOTS] =
            (struct writer){log->writer->name, 0, log->writer->offset + end};
        if (!use->gap && !tally->seen)
            quote(log, phrase, end, &log->openings[use->wording]);
        return;
    }
    if (log->progress[use->symptom].matched == log->part)
        return;
    log->progress[use->symptom].matched = log->part;
    log->progress[use->symptom].once = use->is_once ? phrase + 1 : 0;
    log->matched[log->matched_count++] = use->symptom;
    if (tally->seen)
        return;
    quote(log, phrase, end, &tally->closing);
    tally->opening.line = 0;
    if (use->gap && log->openings[use->wording].line != log->line->number)
        tally->opening = log->openings[use->wording];
}

static void take_phrase(void *context, size_t phrase, size_t end)
{
    struct fp_job_log *log = context;
    size_t symptom = log->symptoms.uses[phrase].symptom;
    switch (log->symptoms.uses[phrase].role) {
    case FP_PHRASE_STEP:
        reach_step(log, phrase, end);
        break;
    case FP_PHRASE_UNLESS:
        log->progress[symptom].cancelled = log->part;
        break;
    case FP_PHRASE_WITH:
        log->tallies[symptom].has_context = true;
        break;
    case FP_PHRASE_WITHOUT:
        log->tallies[symptom].ruled_out = true;
        break;
    case FP_PHRASE_ENDS:
        log->progress[symptom].ended = log->part;
        break;
    }
}

/* Returns how many processes have printed this line. One that has a label of its own is known
 * to repeat itself. Without labels, only what lies in between tells two runs from two processes. */
static unsigned count_copies(struct fp_job_log *log, struct progress *progress)
{
    uint32_t writer = log->line->writer;
    uint32_t hash = progress->once ? (uint32_t)progress->once : fp_line_likeness(log->line);
    bool is_anonymous = !writer || log->line->is_shared;
    struct likeness *slot = &progress->recent[hash % LIKENESS_SLOTS];
    bool is_new_run = slot->part < log->last_command ||
                      (progress->once && is_anonymous && slot->part < progress->ended);
    if (slot->hash != hash || is_new_run || log->part - slot->part > COPY_REACH)
        slot->copies = 1;
    else if (is_anonymous || writer != slot->writer)
        slot->copies++;
    *slot = (struct likeness){hash, writer, slot->copies, log->part};
    return slot->copies;
}

static void count_match(struct fp_job_log *log, size_t symptom)
{
    struct fp_tally *tally = &log->tallies[symptom];
    unsigned needed = log->symptoms.items[symptom].copies;
    if (log->progress[symptom].cancelled == log->part)
        return;
    if (!tally->seen) {
        if (needed > 1 && count_copies(log, &log->progress[symptom]) < needed)
            return;
        tally->seen = true;
        tally->lines = needed - 1;
        tidy(&tally->opening);
        tidy(&tally->closing);
    }
    tally->lines++;
    tally->last_line = log->line->number;
}

/* Unlabelled ranks print each line of a message in turn, which must not stretch the message. */
static void overlay_repeat(struct fp_job_log *log, const struct fp_line *line)
{
    uint64_t start = 0;
    if (line->length >= sizeof start)
        memcpy(&start, line->text, sizeof start);
    if (!line->writer && start && start == log->previous.start &&
        line->length == log->previous.length)
        log->offset -= line->length + 1;
    log->previous.start = start;
    log->previous.length = line->length;
}

/* A line without a label goes on from the one before it. */
static void take_line(void *context, const struct fp_line *line)
{
    struct fp_job_log *log = context;
    if (line->writer) {
        log->writer = &log->writers[line->writer % WRITER_SLOTS];
        if (log->writer->name != line->writer)
            *log->writer = (struct writer){line->writer, 0, log->offset};
    }
    overlay_repeat(log, line);
    log->line = line;
    log->part++;
    log->matched_count = 0;
    uint32_t state = fp_phrases_scan(log->phrases, line->is_echo ? 0 : log->writer->state,
                                     line->text, line->length, take_phrase, log);
    log->writer->state = line->is_echo ? 0 : state;
    log->writer->offset += line->length + 1;
    log->offset += line->length + 1;
    if (line->is_echo && *line->text == '+' && !line->writer)
        log->last_command = log->part;
    for (size_t i = 0; i < log->matched_count; i++)
        count_match(log, log->matched[i]);
}

struct fp_job_log *fp_job_log_new(struct fp_arena *arena, const struct fp_rule *rules, size_t count,
                                  struct fp_error *err)
{
    struct fp_job_log *log = fp_alloc(arena, 1, sizeof *log);
    struct fp_symptoms *symptoms = &log->symptoms;
    for (size_t i = 0; i < count; i++)
        if (rules[i].log && fp_symptoms_add(arena, symptoms, &rules[i], err) < 0)
            return NULL;
    log->phrases = fp_phrases_new(arena, &symptoms->phrases);
    log->tallies = fp_alloc(arena, symptoms->count, sizeof *log->tallies);
    log->progress = fp_alloc(arena, symptoms->count, sizeof *log->progress);
    log->matched = fp_alloc(arena, symptoms->count, sizeof *log->matched);
    log->openings = fp_alloc(arena, symptoms->wording_count, sizeof *log->openings);
    log->marks = fp_alloc(arena, symptoms->step_count, sizeof *log->marks);
    log->writer = log->writers;
    log->lines.take = take_line;
    log->lines.context = log;
    return log;
}

void fp_job_log_feed(struct fp_job_log *log, const char *bytes, size_t count)
{
    fp_lines_feed(&log->lines, bytes, count);
}

void fp_job_log_report(struct fp_job_log *log, struct fp_plan *plan)
{
    fp_lines_end(&log->lines);
    fp_tallies_report(&log->symptoms, log->tallies, plan);
}
