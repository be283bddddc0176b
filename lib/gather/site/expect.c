/* The section "expect": what the health check wants of a node. */
#include "gather/site/sections.h"

#include "base/text.h"
#include "facts/node.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define PORTS_MAX 1024
#define GBPS_MAX 1e6
#define BYTES_MAX 1e18

static const char *const expect_keys[] = {"fabric",  "active_ports", "gbps",  "provider",
                                          "memlock", "shm",          "drain", NULL};

static int read_fabric(struct fp_site_reader *reader, struct json_object *object)
{
    const char *name = NULL;
    int found = fp_json_get_string(reader->file, object, "fabric", &name, reader->err);
    if (found <= 0)
        return found;
    for (const char *const *known = fp_fabric_names; *known; known++) {
        if (strcasecmp(name, *known) == 0) {
            reader->site->expect.fabric = *known;
            return 0;
        }
    }
    return fp_json_fail(reader->file, object, "fabric", reader->err,
                        "unknown fabric \"%.60s\"; did you mean \"%s\"?", name,
                        fp_nearest_word(name, fp_fabric_names));
}

static int read_provider(struct fp_site_reader *reader, struct json_object *object)
{
    const char *name = NULL;
    int found = fp_json_get_string(reader->file, object, "provider", &name, reader->err);
    if (found <= 0)
        return found;
    struct fp_options parsed = {0};
    struct fp_error cause;
    if (fp_options_parse(&parsed, fp_format(reader->arena, "provider=%s", name), &cause) < 0)
        return fp_json_fail(reader->file, object, "provider", reader->err, "%s", cause.text);
    reader->site->expect.provider =
        *parsed.provider ? fp_strdup(reader->arena, parsed.provider) : NULL;
    return 0;
}

static int read_rate(struct fp_site_reader *reader, struct json_object *object)
{
    const char *text = json_object_get_string(json_object_object_get(object, "gbps"));
    if (!text)
        return 0;
    char *end;
    double rate = strtod(text, &end);
    if (end == text || *end || !(rate >= 0 && rate <= GBPS_MAX))
        return fp_json_fail(reader->file, object, "gbps", reader->err,
                            "\"gbps\" must be a number of Gb/s, such as 200, not \"%.60s\"", text);
    reader->site->expect.gbps = rate;
    return 0;
}

/* Reads "64M", "1.5 GiB" or a number of bytes. */
static bool parse_size(const char *text, long long *bytes)
{
    static const char units[] = "KMGT";
    char *end;
    double size = strtod(text, &end);
    if (end == text)
        return false;
    end += strspn(end, " ");
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        size *= (double)(1LL << 10 * (unit - units + 1));
        end += 1 + (end[1] == 'i' || end[1] == 'I');
    }
    end += *end == 'b' || *end == 'B';
    if (*end || !(size >= 0 && size <= BYTES_MAX))
        return false;
    *bytes = (long long)size;
    return true;
}

static int read_size(struct fp_site_reader *reader, struct json_object *object, const char *key,
                     long long *bytes)
{
    const char *text = json_object_get_string(json_object_object_get(object, key));
    bool is_limit = fp_equal(key, "memlock");
    if (text && is_limit && (!strcasecmp(text, "unlimited") || fp_equal(text, "-1")))
        *bytes = -1;
    else if (text && !parse_size(text, bytes))
        return fp_json_fail(reader->file, object, key, reader->err,
                            "\"%s\" must be a size such as \"4G\"%s, not \"%.60s\"", key,
                            is_limit ? " or \"unlimited\"" : "", text);
    return 0;
}

int fp_site_read_expectations(struct fp_site_reader *reader, struct json_object *object)
{
    struct fp_expectations *expect = &reader->site->expect;
    long long ports = expect->active_ports;
    struct json_object *drain = NULL;
    if (fp_json_check_keys(reader->file, object, expect_keys, reader->err) < 0 ||
        read_fabric(reader, object) < 0 || read_provider(reader, object) < 0 ||
        read_rate(reader, object) < 0 ||
        read_size(reader, object, "memlock", &expect->memlock) < 0 ||
        read_size(reader, object, "shm", &expect->shm) < 0 ||
        fp_json_get_number(reader->file, object, "active_ports", 0, PORTS_MAX, &ports,
                           reader->err) < 0 ||
        fp_json_get(reader->file, object, "drain", json_type_boolean, &drain, reader->err) < 0)
        return -1;
    expect->active_ports = (int)ports;
    if (drain)
        expect->drain = json_object_get_boolean(drain);
    for (const char *const *key = expect_keys; *key; key++)
        fp_site_note(reader, "expect", object, *key);
    return 0;
}
