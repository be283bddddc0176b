#include "gather/stack/python_source.h"

#include "base/env.h"
#include "base/text.h"
#include "base/words.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#define TOKENS_MAX 512 /* of one statement; the rest is not looked at for imports */
#define BLOCKS_MAX 100 /* as in Python */
#define IMPORTS_MAX 1024
#define DEEDS_MAX 32
#define NAME_MAX_LETTERS 200

enum token_kind { END, LINE_END, NAME, STRING, LONG_STRING, SIGN };

struct token {
    enum token_kind kind;
    const char *text; /* of a string, without its quotes */
    size_t length;
};

struct block {
    size_t indent;
    enum fp_python_when when;
};

struct scanner {
    struct fp_arena *arena;
    const char *at, *end;
    int brackets;
    bool deeds, picks_device;
    const char *local_id;   /* the name that holds SLURM_LOCALID, once that is read */
    struct fp_env starters; /* its names for the modules that start programs, and for their parts */
    struct token tokens[TOKENS_MAX + 4]; /* of the statement; a few behind it are empty */
    size_t count;
    struct block blocks[BLOCKS_MAX];
    int depth;
    struct fp_python_source source;
};

static bool is(const struct token *token, const char *text)
{
    return token->length == strlen(text) && memcmp(token->text, text, token->length) == 0;
}

static bool is_name(const struct token *token, const char *names)
{
    char name[24];
    if (token->kind != NAME || token->length >= sizeof name)
        return false;
    *(char *)mempcpy(name, token->text, token->length) = '\0';
    return fp_word_in(name, names);
}

static bool is_sign(const struct token *token, char sign)
{
    return token->kind == SIGN && *token->text == sign;
}

static bool is_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || (unsigned char)letter > 127;
}

static bool comes(const struct scanner *scanner, const char *text, size_t length)
{
    return (size_t)(scanner->end - scanner->at) >= length && memcmp(scanner->at, text, length) == 0;
}

/* A backslash protects the next letter in every kind of string, and CRLF counts as one. */
static void skip_escape(struct scanner *scanner)
{
    scanner->at++;
    scanner->at += comes(scanner, "\r\n", 2) ? 2 : scanner->at < scanner->end;
}

static struct token read_string(struct scanner *scanner)
{
    const char quotes[] = {*scanner->at, *scanner->at, *scanner->at};
    size_t width = comes(scanner, quotes, 3) ? 3 : 1;
    struct token token = {width == 3 ? LONG_STRING : STRING, scanner->at += width, 0};
    while (scanner->at < scanner->end &&
           (*scanner->at != *quotes || !comes(scanner, quotes, width))) {
        if (width == 1 && *scanner->at == '\n')
            break;
        if (*scanner->at == '\\')
            skip_escape(scanner);
        else
            scanner->at++;
    }
    token.length = (size_t)(scanner->at - token.text);
    if (comes(scanner, quotes, width))
        scanner->at += width;
    else
        scanner->source.sound = false;
    return token;
}

static struct token read_name(struct scanner *scanner)
{
    struct token token = {NAME, scanner->at, 0};
    while (scanner->at < scanner->end && is_letter(*scanner->at))
        scanner->at++;
    token.length = (size_t)(scanner->at - token.text);
    bool is_prefix = token.length <= 2 && strchr("rRbBfFuUtT", *token.text) &&
                     scanner->at < scanner->end && (*scanner->at == '"' || *scanner->at == '\'');
    if (!is_prefix)
        return token;
    struct token string = read_string(scanner);
    /* Braces in it are code. */
    if (memchr(token.text, 'f', token.length) &&
        memmem(string.text, string.length, "{os.", strlen("{os.")))
        string.kind = STRING;
    return string;
}

static struct token next_token(struct scanner *scanner)
{
    while (scanner->at < scanner->end) {
        char letter = *scanner->at;
        if (letter == '#') {
            const char *end = memchr(scanner->at, '\n', (size_t)(scanner->end - scanner->at));
            scanner->at = end ? end : scanner->end;
        } else if (letter == '\\') {
            skip_escape(scanner);
        } else if (letter == '"' || letter == '\'') {
            return read_string(scanner);
        } else if (is_letter(letter)) {
            return read_name(scanner);
        } else {
            struct token token = {letter == '\n' ? LINE_END : SIGN, scanner->at++, 1};
            scanner->brackets += (letter == '(' || letter == '[' || letter == '{') -
                                 (letter == ')' || letter == ']' || letter == '}');
            if (letter == '\n' ? !scanner->brackets : !isspace((unsigned char)letter))
                return token;
        }
    }
    return (struct token){END, "", 0};
}

static enum fp_python_when now(const struct scanner *scanner)
{
    return scanner->depth ? scanner->blocks[scanner->depth - 1].when : FP_ALWAYS;
}

static void add_import(struct scanner *scanner, const char *module)
{
    struct fp_python_source *source = &scanner->source;
    if (*module && strlen(module) <= NAME_MAX_LETTERS && source->import_count < IMPORTS_MAX)
        *FP_APPEND(scanner->arena, source->imports, source->import_count) =
            (struct fp_python_import){module, now(scanner)};
}

/* Reads a name with dots, up to a keyword or a comma. */
static const char *dotted(const struct scanner *scanner, const struct token **token)
{
    char name[NAME_MAX_LETTERS + 2];
    size_t length = 0;
    for (; ((*token)->kind == NAME && !is_name(*token, "import as")) || is_sign(*token, '.');
         ++*token) {
        size_t part =
            (*token)->length < sizeof name - length ? (*token)->length : sizeof name - length;
        memcpy(name + length, (*token)->text, part);
        length += part;
    }
    return fp_strndup(scanner->arena, name, length);
}

static void note_binding(struct scanner *scanner, const char *name, const char *origin)
{
    if (scanner->deeds && scanner->starters.count < DEEDS_MAX &&
        fnmatch("@(subprocess|os|asyncio)?(.*)", origin, FNM_EXTMATCH) == 0)
        fp_env_set(scanner->arena, &scanner->starters, name, origin);
}

static void read_import(struct scanner *scanner)
{
    const struct token *token = scanner->tokens + 1;
    const char *package = is(scanner->tokens, "from") ? dotted(scanner, &token) : NULL;
    if (package && (!*package || !is_name(token++, "import")))
        return;
    if (package)
        add_import(scanner, package);
    if (package && is_sign(token, '*'))
        note_binding(scanner, "*", package);
    for (token += is_sign(token, '('); token->kind == NAME; token++) {
        const char *name = dotted(scanner, &token);
        const char *whole = !package
                                ? name
                                : fp_format(scanner->arena, "%s%s%s", package,
                                            package[strlen(package) - 1] == '.' ? "" : ".", name);
        add_import(scanner, whole);
        if (is_name(token, "as") && token[1].kind == NAME) {
            name = fp_strndup(scanner->arena, token[1].text, token[1].length);
            token += 2;
        }
        note_binding(scanner, name, whole);
        if (!is_sign(token, ','))
            return;
    }
}

static bool has(const struct token *token, const char *text)
{
    return memmem(token->text, token->length, text, strlen(text)) != NULL;
}

/* A long string is documentation, or a script for another job. */
static void note_words(struct scanner *scanner, const struct token *token)
{
    static const char *const task_variables[] = {"SLURM_PROCID", "SLURM_NODEID", "SLURM_GTIDS"};
    if (token->kind != NAME && token->kind != STRING)
        return;
    for (size_t i = 0; i < FP_COUNT(task_variables); i++)
        if (has(token, task_variables[i]))
            scanner->source.task_variable = task_variables[i];
    scanner->source.names_launcher |=
        token->kind == STRING && (has(token, "mpirun") || has(token, "mpiexec"));
}

/* `arguments` follow the call's bracket. A line for the shell may start anything after a sign. */
static void note_start(struct scanner *scanner, const struct token *arguments)
{
    const struct token *first = arguments + (is_sign(arguments, '[') || is_sign(arguments, '('));
    const char *line = first->kind == STRING && !is_sign(first + 1, '+')
                           ? fp_strndup(scanner->arena, first->text, first->length)
                           : "";
    struct fp_strings words = fp_split(scanner->arena, strpbrk(line, ";&|`$") ? "" : line, " ");
    if (scanner->source.started.count < DEEDS_MAX)
        fp_strings_add_once(scanner->arena, &scanner->source.started,
                            words.count ? words.items[0] : "");
}

/* The name at `token` as it was imported: subprocess.run for sp.run, or for a bare run. */
static const char *origin_of(const struct scanner *scanner, const struct token *token)
{
    bool is_member = token - scanner->tokens >= 2 && is_sign(token - 1, '.');
    for (size_t i = 0; i < scanner->starters.count; i++) {
        const struct fp_variable *starter = &scanner->starters.items[i];
        if (is_member ? is(token - 2, starter->name)
                      : fp_equal(starter->name, "*") && is_sign(token + 1, '('))
            return fp_format(scanner->arena, "%s.%.*s", starter->value, (int)token->length,
                             token->text);
        if (!is_member && is(token, starter->name))
            return starter->value;
    }
    return "";
}

/* `token` is the call's bracket. dirname, parent and parents[N] lead up from __file__. */
static void note_path(struct scanner *scanner, const struct token *token)
{
    struct fp_python_path path = {0};
    struct fp_strings parts = {0};
    int ups = 0;
    for (; token < scanner->tokens + scanner->count; token++) {
        path.from_file |= is_name(token, "__file__");
        ups += is_name(token, "dirname parent");
        if (is_name(token, "parents") && token[2].length == 1 &&
            isdigit((unsigned char)*token[2].text))
            ups += *token[2].text - '0' + 1;
        if (token->kind == STRING)
            fp_strings_add(scanner->arena, &parts,
                           fp_strndup(scanner->arena, token->text, token->length));
    }
    path.text = fp_join(scanner->arena, &parts, "/");
    for (int i = 0; path.from_file && i < ups && i < DEEDS_MAX; i++)
        path.text = fp_format(scanner->arena, "%s/%s", i ? ".." : ".", path.text);
    if (*path.text && scanner->source.path_count < DEEDS_MAX)
        *FP_APPEND(scanner->arena, scanner->source.paths, scanner->source.path_count) = path;
}

static void note_calls(struct scanner *scanner)
{
    static const char starting[] = "@(subprocess.@(run|call|check_*|get*output|Popen)|os.@(system|"
                                   "popen|exec*|?(posix_)spawn*)|"
                                   "asyncio.create_subprocess_*)";
    for (const struct token *token = scanner->tokens; token < scanner->tokens + scanner->count;
         token++) {
        if (token->kind != NAME)
            continue;
        bool is_call = is_sign(token + 1, '(');
        const char *origin = origin_of(scanner, token);
        if ((is_call && is_name(token, "Popen check_call check_output")) ||
            (*origin && fnmatch(starting, origin, FNM_EXTMATCH) == 0))
            note_start(scanner, is_call ? token + 2 : token);
        if (!is_call)
            continue;
        scanner->source.spawns |= is_name(token, "Spawn Spawn_multiple");
        scanner->source.has_pool |= is_name(token, "MPIPoolExecutor");
        if (is_name(token, "import_module __import__") && token[2].kind == STRING)
            add_import(scanner, fp_strndup(scanner->arena, token[2].text, token[2].length));
        if (token - scanner->tokens >= 2 && is_name(token - 2, "path") &&
            is_name(token, "append insert"))
            note_path(scanner, token + 1);
    }
}

/* A task's number on its node chooses a GPU or a case, there or through the name that gets it. */
static void note_local_id(struct scanner *scanner)
{
    static const char *const devices[] = {"gpu", "GPU", "cuda", "evice", "DEVICE"};
    bool has_id = false, has_device = false;
    for (const struct token *token = scanner->tokens; token < scanner->tokens + scanner->count;
         token++) {
        if (token->kind != NAME && token->kind != STRING)
            continue;
        has_id |=
            has(token, "SLURM_LOCALID") || (scanner->local_id && has(token, scanner->local_id));
        for (size_t i = 0; i < FP_COUNT(devices); i++)
            has_device |= has(token, devices[i]);
    }
    const struct token *name = scanner->tokens + (is_name(scanner->tokens, "self") ? 2 : 0);
    if (has_id && !scanner->local_id)
        scanner->local_id = name->kind == NAME && is_sign(name + 1, '=')
                                ? fp_strndup(scanner->arena, name->text, name->length)
                                : "SLURM_LOCALID";
    scanner->picks_device |= has_id && has_device;
}

static void end_statement(struct scanner *scanner)
{
    memset(scanner->tokens + scanner->count, 0, 4 * sizeof *scanner->tokens);
    if (is_name(scanner->tokens, "import from")) {
        read_import(scanner);
    } else if (scanner->deeds) {
        note_calls(scanner);
        note_local_id(scanner);
    }
    scanner->count = 0;
}

static void open_block(struct scanner *scanner, size_t indent)
{
    const struct token *keyword = scanner->tokens;
    bool is_main = scanner->count == 5 && is(keyword, "if") && is(keyword + 1, "__name__") &&
                   is(keyword + 4, "__main__");
    enum fp_python_when when = is_name(keyword, "try")                    ? FP_TRIED
                               : is_main || is_name(keyword, "def async") ? FP_WHEN_CALLED
                               : is_name(keyword, "with class finally")   ? FP_ALWAYS
                                                                          : FP_ON_CONDITION;
    end_statement(scanner);
    when = when > now(scanner) ? when : now(scanner);
    if (scanner->depth < BLOCKS_MAX)
        scanner->blocks[scanner->depth++] = (struct block){indent, when};
    else
        scanner->source.sound = false;
}

/* Returns false at the end of the text. */
static bool read_line(struct scanner *scanner)
{
    static const char openers[] =
        "if elif else try except finally def async class with for while match case";
    const char *start = scanner->at;
    struct token token = next_token(scanner);
    size_t indent = 0;
    while (start + indent < scanner->end && (start[indent] == ' ' || start[indent] == '\t'))
        indent++;
    while (token.kind > LINE_END && scanner->depth &&
           scanner->blocks[scanner->depth - 1].indent >= indent)
        scanner->depth--;
    for (; token.kind > LINE_END; token = next_token(scanner)) {
        if (scanner->deeds)
            note_words(scanner, &token);
        if (!scanner->brackets && is_sign(&token, ';'))
            end_statement(scanner);
        else if (!scanner->brackets && is_sign(&token, ':') && scanner->count &&
                 is_name(scanner->tokens, openers))
            open_block(scanner, indent);
        else if (scanner->count < TOKENS_MAX)
            scanner->tokens[scanner->count++] = token;
    }
    end_statement(scanner);
    return token.kind != END;
}

struct fp_python_source fp_python_scan(struct fp_arena *arena, const char *text, size_t size,
                                       bool deeds)
{
    struct scanner scanner = {
        .arena = arena, .at = text, .end = text + size, .deeds = deeds, .source.sound = true};
    /* Another module may have handed them on. */
    note_binding(&scanner, "os", "os");
    note_binding(&scanner, "subprocess", "subprocess");
    if (comes(&scanner, "\xef\xbb\xbf", 3))
        scanner.at += 3;
    while (read_line(&scanner))
        continue;
    scanner.source.sound &= !scanner.brackets;
    if (!scanner.source.task_variable && scanner.local_id && !scanner.picks_device)
        scanner.source.task_variable = "SLURM_LOCALID";
    return scanner.source;
}
