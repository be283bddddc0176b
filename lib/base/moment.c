#include "base/moment.h"

#include "base/error.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DAY 86400LL
#define SECONDS_MAX (1LL << 40)
#define EPOCH_DIGITS_LEAST 9 /* so that 20261224 is a date */

static bool parse_age(const char *text, time_t now, time_t *moment)
{
    static const struct {
        const char *name;
        long long seconds;
    } units[] = {{"seconds", 1},       {"secs", 1},         {"minutes", 60}, {"mins", 60},
                 {"hours", 3600},      {"hrs", 3600},       {"days", DAY},   {"weeks", 7 * DAY},
                 {"months", 30 * DAY}, {"years", 365 * DAY}};
    text += strncasecmp(text, "now-", 4) == 0 ? 4 : *text == '-';
    char *unit;
    long long count = strtoll(text, &unit, 10);
    unit += strspn(unit, " ");
    size_t letters = strcspn(unit, " ");
    if (!isdigit((unsigned char)*text) || !letters ||
        (unit[letters] && strcasecmp(unit + letters, " ago") != 0))
        return false;
    for (size_t i = 0; i < FP_COUNT(units); i++) {
        if (strncasecmp(unit, units[i].name, letters) == 0 &&
            count <= SECONDS_MAX / units[i].seconds) {
            *moment = (time_t)(now - count * units[i].seconds);
            return true;
        }
    }
    return false;
}

/* mktime would make March of February 30. */
static bool is_real_day(struct tm date)
{
    int day = date.tm_mday;
    date.tm_sec = 0;
    return timegm(&date) != -1 && date.tm_mday == day;
}

static bool settle(struct tm date, const char *zone, time_t *moment)
{
    struct tm offset = {0};
    zone += strspn(zone, " ");
    date.tm_isdst = -1;
    const char *rest = strcasecmp(zone, "UTC") == 0 ? "" : strptime(zone, "%z", &offset);
    if (!is_real_day(date) || (*zone && (!rest || *rest)))
        return false;
    *moment = *zone ? timegm(&date) - offset.tm_gmtoff : mktime(&date);
    return true;
}

static bool parse_date(const char *text, struct tm midnight, time_t *moment)
{
    static const char *const forms[] = {"%Y-%m-%dT%T", "%Y-%m-%d %T", "%Y-%m-%dT%R", "%Y-%m-%d %R",
                                        "%Y-%m-%d",    "%T",          "%R",          "%Y%m%d"};
    for (size_t i = 0; i < FP_COUNT(forms); i++) {
        struct tm date = midnight;
        const char *rest = strptime(text, forms[i], &date);
        if (rest && *rest == '.')
            rest += 1 + strspn(rest + 1, "0123456789");
        if (rest)
            return date.tm_year >= 69 && settle(date, rest, moment);
    }
    return false;
}

bool fp_parse_moment(const char *text, time_t now, time_t *moment)
{
    struct tm midnight;
    long long seconds = now;
    localtime_r(&now, &midnight);
    midnight.tm_hour = midnight.tm_min = midnight.tm_sec = 0;
    midnight.tm_isdst = -1;
    bool is_yesterday = strcasecmp(text, "yesterday") == 0;
    bool may_be_epoch = *text == '@' || strlen(text) >= EPOCH_DIGITS_LEAST || fp_equal(text, "0");
    if (is_yesterday || strcasecmp(text, "today") == 0) {
        midnight.tm_mday -= is_yesterday;
        *moment = mktime(&midnight);
        return true;
    }
    if (strcasecmp(text, "now") == 0 ||
        (may_be_epoch && fp_parse_number(text + (*text == '@'), 0, SECONDS_MAX, &seconds))) {
        *moment = (time_t)seconds;
        return true;
    }
    return parse_age(text, now, moment) || parse_date(text, midnight, moment);
}
