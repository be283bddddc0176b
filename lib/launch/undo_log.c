#include "launch/undo_log.h"

#include "base/text.h"

#include <alloca.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define UNSET_MARK "-"

struct entry {
    const char *name, *value, *earlier; /* a NULL value means unset */
};

static bool add_piece(struct fp_undo_log *log, const char *lead, const char *text)
{
    char *at = log->text + log->length;
    const char *limit = log->text + sizeof log->text - sizeof "%00";
    if (at >= limit)
        return false;
    for (at = stpcpy(at, lead); *text; text++) {
        if (at >= limit)
            return false;
        unsigned char byte = (unsigned char)*text;
        if (byte <= ' ' || strchr("%,=", byte))
            at += snprintf(at, sizeof "%00", "%%%02x", byte);
        else
            *at++ = *text;
    }
    log->length = (size_t)(at - log->text);
    return true;
}

static void note(struct fp_undo_log *log, const char *mark, struct entry entry)
{
    size_t start = log->length;
    if (!add_piece(log, start ? "," : "", mark) || !add_piece(log, "", entry.name) ||
        !add_piece(log, "=", entry.value) || (entry.earlier && !add_piece(log, "=", entry.earlier)))
        log->length = start;
    log->text[log->length] = '\0';
}

void fp_undo_log_set(struct fp_undo_log *log, const char *name, const char *value)
{
    const char *earlier = log->env.get(log->env.context, name);
    if (value ? fp_equal(value, earlier) : !earlier)
        return;
    /* Slurm writes these anew for each job or step that needs them. */
    bool is_noted = !fp_starts_with(name, "SLURM_CPU_BIND") &&
                    !fp_starts_with(name, "SLURM_RLIMIT_") &&
                    !fp_equal(name, "SLURM_TRES_PER_TASK");
    if (is_noted)
        note(log, value ? "" : UNSET_MARK, (struct entry){name, value ? value : "", earlier});
    log->env.set(log->env.context, name, value);
    if (is_noted && !value)
        log->env.set(log->env.context, FP_VAR_UNSET, "1");
}

void fp_undo_log_store(const struct fp_undo_log *log)
{
    if (log->length)
        log->env.set(log->env.context, FP_VAR_UNDO_LOG, log->text);
}

static char *decode(char *text)
{
    if (!text)
        return NULL;
    char *out = text;
    for (const char *in = text; *in; in++) {
        if (*in == '%' && isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2])) {
            *out++ = (char)strtol((char[]){in[1], in[2], '\0'}, NULL, 16);
            in += 2;
        } else {
            *out++ = *in;
        }
    }
    *out = '\0';
    return text;
}

/* Visits the newest entry first, so that a variable changed twice ends as it began. */
static void each_entry(const struct fp_env_access *env,
                       void (*visit)(const struct fp_env_access *, const struct entry *))
{
    const char *stored = env->get(env->context, FP_VAR_UNDO_LOG);
    if (!stored || strlen(stored) >= FP_UNDO_LOG_MAX)
        return;
    char *text = strdupa(stored);
    for (bool more = true; more;) {
        char *comma = strrchr(text, ',');
        char *rest = comma ? comma + 1 : text;
        more = comma != NULL;
        if (comma)
            *comma = '\0';
        struct entry entry = {.name = strsep(&rest, "=")};
        entry.value = decode(strsep(&rest, "="));
        entry.earlier = decode(rest);
        if (!entry.value)
            continue;
        if (fp_starts_with(entry.name, UNSET_MARK))
            entry = (struct entry){entry.name + strlen(UNSET_MARK), NULL, entry.earlier};
        if (fp_is_variable_name(entry.name))
            visit(env, &entry);
    }
}

static void undo(const struct fp_env_access *env, const struct entry *entry)
{
    bool passed_on = env->get(env->context, FP_VAR_UNSET) || fp_starts_with(entry->name, "SLURM_");
    const char *value = env->get(env->context, entry->name);
    if (entry->value ? fp_equal(value, entry->value) : !value && passed_on)
        env->set(env->context, entry->name, entry->earlier);
}

void fp_undo(const struct fp_env_access *env)
{
    if (!env->get(env->context, FP_VAR_UNDO_LOG))
        return;
    each_entry(env, undo);
    env->set(env->context, FP_VAR_UNDO_LOG, NULL);
    env->set(env->context, FP_VAR_UNSET, NULL);
}

static void redo(const struct fp_env_access *env, const struct entry *entry)
{
    if (entry->value && !env->get(env->context, entry->name))
        env->set(env->context, entry->name, entry->value);
}

void fp_redo(const struct fp_env_access *env)
{
    const char *exported = env->get(env->context, "SLURM_EXPORT_ENV");
    if (exported && strncasecmp(exported, "ALL", strlen("ALL")) != 0)
        each_entry(env, redo);
}

void fp_undo_or_redo(const struct fp_env_access *env, bool keep)
{
    if (keep)
        fp_redo(env);
    else
        fp_undo(env);
}
