#include "harness/report/comment/writer.h"

#include "harness/report/markdown_text.h"

const MetricFormat comment_ms = {"", " ms", 1, 0};

void comment_put(Comment *comment, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    for (const char *next = format; *next; next++) {
        if (*next != '%')
            g_string_append_c(comment->out, *next);
        else if (*++next == 'z')
            g_string_append_printf(comment->out, "%zu", va_arg(values, size_t));
        else if (*next == 's')
            g_string_append(comment->out, va_arg(values, const char *));
        else if (*next == 'p')
            markdown_add_prose(comment->out, va_arg(values, const char *));
        else
            markdown_add_code(comment->out, va_arg(values, const char *), *next == 't');
    }
    va_end(values);
}

void comment_number(Comment *comment, const char *before, const MetricFormat *format, double value, bool with_sign)
{
    double shown = text_round(value / format->per_unit, format->decimals);
    if (isnan(value))
        comment_put(comment, "%s–", before);
    else
        g_string_append_printf(comment->out, "%s%s%.*f%s", before, with_sign && shown > 0 ? "+" : "", format->decimals,
                               shown, format->unit);
}

void comment_interval(Comment *comment, const char *before, const MetricFormat *format, const json_t *difference)
{
    MetricFormat bare = *format;
    bare.unit = "";
    comment_number(comment, before, &bare, number_at(difference, "low"), true);
    if (!isnan(number_at(difference, "low")))
        comment_number(comment, " to ", &bare, number_at(difference, "high"), true);
}

void comment_rest(Comment *comment, size_t count, size_t most, const char *things)
{
    if (count > most)
        comment_put(comment, "\n…and %z more %s, in the JSON.\n", count - most, things);
    if (count)
        comment_put(comment, "\n");
}

void comment_new_texts(Comment *comment, const char *label, const json_t *list, const char *key)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        const char *text = key ? json_text_at(item, key) : json_string_value(item);
        if (text && !g_hash_table_contains(comment->said, text) && count++ < comment->most) {
            g_hash_table_add(comment->said, (char *)text);
            comment_put(comment, "- **%s** %p\n", label, text);
        }
    }
    comment_rest(comment, count, comment->most, "of these");
}

const MetricFormat *comment_format_of(const char *id)
{
    static const MetricFormat unknown = {"metric", "", 1, 3};
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (g_strcmp0(id, metric_id(metric)) == 0)
            return &metric_formats[metric];
    return &unknown;
}
