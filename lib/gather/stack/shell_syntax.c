#include "gather/stack/shell_syntax.h"

#include "base/text.h"
#include "base/words.h"

#include <string.h>

#define DEPTH_MAX 32
#define NODES_MAX 4096
#define DOCUMENTS_MAX 8 /* here-documents on one line */

struct document {
    const char *end;
    struct fp_shell_node *reader;
};

struct parser {
    struct fp_arena *arena;
    const char *at;
    bool failed;
    int depth, nodes;
    struct document documents[DOCUMENTS_MAX]; /* whose text begins on the next line */
    int document_count;
};

static const char *skip_nested(const char *at, bool in_quotes, int depth)
{
    if (*at == '\\')
        return at[1] ? at + 2 : NULL;
    if (!in_quotes && *at == '\'')
        return (at = strchr(at + 1, '\'')) ? at + 1 : NULL;
    bool expands = *at == '$' && (at[1] == '(' || at[1] == '{');
    if (!expands && *at != '`' && (in_quotes || (*at != '"' && *at != '(')))
        return at + 1;
    at += expands;
    char closer = (char)(*at == '(' ? ')' : *at == '{' ? '}' : *at);
    for (at++; at && *at && *at != closer && depth < DEPTH_MAX;)
        at = closer == '`' && *at != '\\'  ? at + 1
             : closer == '}' && *at == '(' ? at + 1
                                           : skip_nested(at, closer == '"', depth + 1);
    return at && *at == closer ? at + 1 : NULL;
}

const char *fp_shell_skip(const char *at)
{
    return skip_nested(at, false, 0);
}

size_t fp_shell_assignment(const char *word)
{
    size_t length = strspn(word, FP_NAME_LETTERS);
    if (!length || (*word >= '0' && *word <= '9'))
        return 0;
    if (word[length] == '[' && strchr(word, ']'))
        length = strcspn(word, "]") + 1;
    length += word[length] == '+';
    return word[length] == '=' ? length + 1 : 0;
}

static struct fp_shell_node *fail(struct parser *parser)
{
    parser->failed = true;
    parser->at = "";
    return fp_alloc(parser->arena, 1, sizeof(struct fp_shell_node));
}

static struct fp_shell_node *node(struct parser *parser, enum fp_shell_kind kind,
                                  struct fp_shell_node *first, struct fp_shell_node *second)
{
    struct fp_shell_node *made =
        ++parser->nodes > NODES_MAX ? fail(parser) : fp_alloc(parser->arena, 1, sizeof *made);
    made->kind = kind;
    made->first = first;
    if (second)
        first->next = second;
    return made;
}

static void skip_blanks(struct parser *parser)
{
    while (*(parser->at += strspn(parser->at, " \t")) == '\\' && parser->at[1] == '\n')
        parser->at += 2;
    if (*parser->at == '#')
        parser->at += strcspn(parser->at, "\n");
}

static bool take(struct parser *parser, const char *sign)
{
    skip_blanks(parser);
    if (!fp_starts_with(parser->at, sign))
        return false;
    parser->at += strlen(sign);
    return true;
}

static void read_document(struct parser *parser, const struct document *document)
{
    const char *start = parser->at;
    for (const char *line = start; *line; line += *line == '\n') {
        const char *word = line + strspn(line, "\t"), *begin = line;
        line += strcspn(line, "\n");
        if ((size_t)(line - word) == strlen(document->end) && fp_starts_with(word, document->end)) {
            document->reader->input = fp_strndup(parser->arena, start, (size_t)(begin - start));
            parser->at = line + (*line == '\n');
            return;
        }
    }
    fail(parser);
}

static void skip_lines(struct parser *parser)
{
    while (take(parser, "\n")) {
        for (int i = 0; i < parser->document_count; i++)
            read_document(parser, &parser->documents[i]);
        parser->document_count = 0;
    }
}

/* Returns where the word at the parser's place ends, which is that place if there is none. */
static const char *word_end(struct parser *parser)
{
    skip_blanks(parser);
    const char *start = parser->at, *at = start;
    while (at && *at) {
        bool is_array =
            *at == '(' && at > start && fp_shell_assignment(start) == (size_t)(at - start);
        if (strchr(" \t\n;&|<>()", *at) && !is_array)
            break;
        at = fp_shell_skip(at);
    }
    if (!at)
        fail(parser);
    return at ? at : parser->at;
}

/* Returns NULL if no word comes next. */
static const char *take_word(struct parser *parser)
{
    const char *end = word_end(parser), *start = parser->at;
    parser->at = end;
    return end > start ? fp_strndup(parser->arena, start, (size_t)(end - start)) : NULL;
}

static bool comes(struct parser *parser, const char *keywords)
{
    char word[sizeof "function"];
    const char *end = word_end(parser);
    size_t length = (size_t)(end - parser->at);
    if (!length || length >= sizeof word)
        return false;
    *(char *)mempcpy(word, parser->at, length) = '\0';
    return fp_word_in(word, keywords);
}

static bool take_keyword(struct parser *parser, const char *keyword)
{
    return comes(parser, keyword) && take_word(parser);
}

static void expect(struct parser *parser, const char *keyword)
{
    skip_lines(parser);
    if (!take_keyword(parser, keyword))
        fail(parser);
}

static const char *take_file(struct parser *parser)
{
    if (!take(parser, "<(") && !take(parser, ">("))
        return take_word(parser);
    const char *start = parser->at - 1, *end = fp_shell_skip(start);
    if (!end)
        return NULL;
    parser->at = end;
    return fp_format(parser->arena, "$%.*s", (int)(end - start), start);
}

/* Returns false if none comes next. */
static bool take_redirection(struct parser *parser, struct fp_shell_node *command)
{
    skip_blanks(parser);
    const char *sign = parser->at + strspn(parser->at, "0123456789");
    sign += fp_starts_with(sign, "&>");
    if (*sign != '<' && *sign != '>')
        return false;
    bool is_input = *sign == '<';
    bool is_document = fp_starts_with(sign, "<<") && sign[2] != '<';
    parser->at = sign + strspn(sign, "<>");
    parser->at += *parser->at == (is_document ? '-' : '&') || *parser->at == '|';
    const char *word = take_file(parser);
    if (!word || (is_document && parser->document_count == DOCUMENTS_MAX)) {
        fail(parser); /* also for an argument <(...), whose commands would go unseen */
    } else if (is_document) {
        struct fp_strings parts = fp_split(parser->arena, word, "\"'\\");
        parser->documents[parser->document_count++] =
            (struct document){fp_join(parser->arena, &parts, ""), command};
    } else {
        fp_strings_add(parser->arena, &command->files, word);
        command->input = is_input ? word : command->input;
    }
    return !parser->failed;
}

static struct fp_shell_node *read_list(struct parser *parser);
static struct fp_shell_node *read_command(struct parser *parser);

static struct fp_shell_node *read_until(struct parser *parser, const char *keyword)
{
    struct fp_shell_node *list = read_list(parser);
    expect(parser, keyword);
    return list;
}

static struct fp_shell_node *read_if(struct parser *parser)
{
    struct fp_shell_node *test = read_until(parser, "then"), *body = read_list(parser);
    if (take_keyword(parser, "elif"))
        body->next = read_if(parser);
    else if (take_keyword(parser, "else"))
        body->next = read_until(parser, "fi");
    else
        expect(parser, "fi");
    return node(parser, FP_SHELL_IF, test, body);
}

static bool add_word(struct parser *parser, struct fp_shell_node *to)
{
    const char *word = take_word(parser);
    if (word)
        fp_strings_add(parser->arena, &to->words, word);
    return word != NULL;
}

static struct fp_shell_node *read_case(struct parser *parser)
{
    struct fp_shell_node *choice = node(parser, FP_SHELL_CASE, NULL, NULL), **end = &choice->first;
    if (!add_word(parser, choice))
        return fail(parser);
    expect(parser, "in");
    for (skip_lines(parser); !parser->failed && !take_keyword(parser, "esac"); skip_lines(parser)) {
        struct fp_shell_node *arm = *end = node(parser, FP_SHELL_ARM, NULL, NULL);
        end = &arm->next;
        take(parser, "(");
        while (add_word(parser, arm) && take(parser, "|"))
            continue;
        if (!take(parser, ")"))
            return fail(parser);
        arm->first = read_list(parser);
        if (take(parser, ";;&") || (!take(parser, ";;") && !comes(parser, "esac")))
            return fail(parser);
    }
    return choice;
}

/* Takes the parentheses that come next as one word. */
static void add_parentheses(struct parser *parser, struct fp_shell_node *to)
{
    const char *end = fp_shell_skip(parser->at);
    if (!end) {
        fail(parser);
        return;
    }
    fp_strings_add(parser->arena, &to->words,
                   fp_strndup(parser->arena, parser->at, (size_t)(end - parser->at)));
    parser->at = end;
}

static struct fp_shell_node *read_for(struct parser *parser)
{
    struct fp_shell_node *loop = node(parser, FP_SHELL_LOOP, NULL, NULL);
    while (add_word(parser, loop))
        continue;
    if (*parser->at == '(')
        add_parentheses(parser, loop);
    take(parser, ";");
    expect(parser, "do");
    loop->first = read_until(parser, "done");
    return loop;
}

/* Within [[ ]], signs such as && and < are words. */
static struct fp_shell_node *read_test(struct parser *parser)
{
    struct fp_shell_node *test = node(parser, FP_SHELL_COMMAND, NULL, NULL);
    for (bool ended = false; !ended;) {
        skip_lines(parser);
        ended = comes(parser, "]]");
        if (!*parser->at)
            return fail(parser);
        if (!add_word(parser, test) && *parser->at)
            fp_strings_add(parser->arena, &test->words, fp_strndup(parser->arena, parser->at++, 1));
    }
    return test;
}

static struct fp_shell_node *read_function(struct parser *parser, struct fp_shell_node *function)
{
    if (function->words.count != 1 || (take(parser, "(") && !take(parser, ")")))
        return fail(parser);
    skip_lines(parser);
    function->kind = FP_SHELL_FUNCTION;
    function->first = read_command(parser);
    return function;
}

static struct fp_shell_node *read_simple(struct parser *parser)
{
    struct fp_shell_node *command = node(parser, FP_SHELL_COMMAND, NULL, NULL);
    if (take_keyword(parser, "function") && add_word(parser, command))
        return read_function(parser, command);
    skip_blanks(parser);
    const char *start = parser->at;
    while (take_redirection(parser, command) || add_word(parser, command))
        continue;
    if (*parser->at == '(')
        return read_function(parser, command);
    return parser->at == start ? fail(parser) : command;
}

static struct fp_shell_node *read_compound(struct parser *parser)
{
    skip_blanks(parser);
    if (fp_starts_with(parser->at, "((")) {
        struct fp_shell_node *sum = node(parser, FP_SHELL_COMMAND, NULL, NULL);
        add_parentheses(parser, sum);
        return sum;
    }
    if (take(parser, "(")) {
        struct fp_shell_node *list = read_list(parser);
        return take(parser, ")") ? node(parser, FP_SHELL_SUBSHELL, list, NULL) : fail(parser);
    }
    if (take_keyword(parser, "{"))
        return read_until(parser, "}");
    if (take_keyword(parser, "if"))
        return read_if(parser);
    if (take_keyword(parser, "case"))
        return read_case(parser);
    if (take_keyword(parser, "for"))
        return read_for(parser);
    bool is_until = comes(parser, "until");
    if (take_keyword(parser, "while until")) {
        struct fp_shell_node *test = read_until(parser, "do");
        test = is_until ? node(parser, FP_SHELL_NOT, test, NULL) : test;
        return node(parser, FP_SHELL_LOOP, test, read_until(parser, "done"));
    }
    return comes(parser, "[[") ? read_test(parser) : read_simple(parser);
}

static struct fp_shell_node *read_command(struct parser *parser)
{
    struct fp_shell_node *command =
        ++parser->depth > DEPTH_MAX ? fail(parser) : read_compound(parser);
    parser->depth--;
    while (take_redirection(parser, command))
        continue;
    return command;
}

static struct fp_shell_node *read_pipeline(struct parser *parser)
{
    bool negated = take_keyword(parser, "!");
    struct fp_shell_node *left = read_command(parser);
    while (!parser->failed && !fp_starts_with(parser->at, "||") &&
           (take(parser, "|&") || take(parser, "|"))) {
        skip_lines(parser);
        left = node(parser, FP_SHELL_PIPE, left, read_command(parser));
    }
    return negated ? node(parser, FP_SHELL_NOT, left, NULL) : left;
}

static struct fp_shell_node *read_and_or(struct parser *parser)
{
    struct fp_shell_node *left = read_pipeline(parser);
    for (bool is_and; (is_and = take(parser, "&&")) || take(parser, "||");) {
        skip_lines(parser);
        left = node(parser, is_and ? FP_SHELL_AND : FP_SHELL_OR, left, read_pipeline(parser));
    }
    return left;
}

static bool list_ends(struct parser *parser)
{
    skip_lines(parser);
    return !*parser->at || *parser->at == ')' || fp_starts_with(parser->at, ";;") ||
           comes(parser, "then elif else fi do done esac }");
}

static struct fp_shell_node *read_list(struct parser *parser)
{
    struct fp_shell_node *list = node(parser, FP_SHELL_LIST, NULL, NULL), **end = &list->first;
    while (!list_ends(parser)) {
        struct fp_shell_node *item = read_and_or(parser);
        if (take(parser, "&"))
            item = node(parser, FP_SHELL_SUBSHELL, item, NULL);
        else if (!fp_starts_with(parser->at, ";;"))
            take(parser, ";");
        *end = item;
        end = &item->next;
    }
    return list;
}

const struct fp_shell_node *fp_shell_parse(struct fp_arena *arena, const char *text)
{
    struct parser parser = {.arena = arena, .at = text};
    const struct fp_shell_node *list = read_list(&parser);
    return parser.failed || *parser.at || parser.document_count ? NULL : list;
}
