#include "gather/stack/python_source.h"

#include "base/text.h"
#include "base/words.h"

#include <ctype.h>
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
    bool deeds, uses_local_id, picks_device;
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
    return is_prefix ? read_string(scanner) : token;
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

static void read_import(struct scanner *scanner)
{
    const struct token *token = scanner->tokens + 1;
    const char *package = is(scanner->tokens, "from") ? dotted(scanner, &token) : NULL;
    if (package && (!*package || !is_name(token++, "import")))
        return;
    if (package)
        add_import(scanner, package);
    for (token += is_sign(token, '('); token->kind == NAME; token++) {
        const char *name = dotted(scanner, &token);
        add_import(scanner, !package
                                ? name
                                : fp_format(scanner->arena, "%s%s%s", package,
                                            package[strlen(package) - 1] == '.' ? "" : ".", name));
        token += is_name(token, "as") ? 2 : 0;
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
    static const char *const devices[] = {"gpu", "GPU", "cuda", "device", "DEVICE"};
    if (token->kind != NAME && token->kind != STRING)
        return;
    for (size_t i = 0; i < FP_COUNT(task_variables); i++)
        if (has(token, task_variables[i]))
            scanner->source.task_variable = task_variables[i];
    for (size_t i = 0; i < FP_COUNT(devices); i++)
        scanner->picks_device |= has(token, devices[i]);
    scanner->uses_local_id |= has(token, "SLURM_LOCALID");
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

static bool starts_program(const struct token *module, const struct token *function)
{
    static const char *const families[] = {"exec", "spawn", "posix_spawn", "create_subprocess"};
    if (is_name(function, "Popen check_call check_output getoutput getstatusoutput popen"))
        return true;
    if (is_name(function, "run call"))
        return !module || is_name(module, "subprocess sp sb sub subp");
    for (size_t i = 0; module && is_name(module, "os asyncio") && i < FP_COUNT(families); i++)
        if (function->length >= strlen(families[i]) &&
            memcmp(function->text, families[i], strlen(families[i])) == 0)
            return true;
    return is_name(function, "system") && (!module || is_name(module, "os"));
}

static bool imports_starter(const struct fp_python_source *source)
{
    for (size_t i = 0; i < source->import_count; i++)
        if (fp_word_in(source->imports[i].module, "subprocess.run subprocess.call os.system"))
            return true;
    return false;
}

static void note_calls(struct scanner *scanner)
{
    for (const struct token *token = scanner->tokens; token < scanner->tokens + scanner->count;
         token++) {
        if (token->kind != NAME || !is_sign(token + 1, '(') ||
            (token > scanner->tokens && is_name(token - 1, "def")))
            continue;
        const struct token *owner =
            token - scanner->tokens >= 2 && is_sign(token - 1, '.') ? token - 2 : NULL;
        bool is_own =
            !owner && is_name(token, "run call system") && !imports_starter(&scanner->source);
        if (!is_own && starts_program(owner, token))
            note_start(scanner, token + 2);
        const struct token *path = token + (is_name(token, "insert") ? 4 : 2);
        if (owner && is_name(owner, "path") && is_name(token, "append insert") &&
            path->kind == STRING && scanner->source.paths.count < DEEDS_MAX)
            fp_strings_add(scanner->arena, &scanner->source.paths,
                           fp_strndup(scanner->arena, path->text, path->length));
    }
}

static void end_statement(struct scanner *scanner)
{
    memset(scanner->tokens + scanner->count, 0, 4 * sizeof *scanner->tokens);
    if (is_name(scanner->tokens, "import from"))
        read_import(scanner);
    else if (scanner->deeds)
        note_calls(scanner);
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
    if (comes(&scanner, "\xef\xbb\xbf", 3))
        scanner.at += 3;
    while (read_line(&scanner))
        continue;
    scanner.source.sound &= !scanner.brackets;
    /* A task's number on its node more often chooses a GPU than a case. */
    if (!scanner.source.task_variable && scanner.uses_local_id && !scanner.picks_device)
        scanner.source.task_variable = "SLURM_LOCALID";
    return scanner.source;
}
