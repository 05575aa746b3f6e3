#include "harness/lab/resources.h"

#include <math.h>

static json_t *initiator_to_json(const RunRequest *request, const RequestDetail *detail)
{
    bool has_place = request->initiator_url && detail->initiator_line;
    return json_pack("{so so so so}", "type", json_from_text(detail->initiator_type), "url",
                     json_from_text(request->initiator_url), "line",
                     json_from_number(has_place ? (double)detail->initiator_line : NAN), "column",
                     json_from_number(has_place && detail->initiator_column ? (double)detail->initiator_column : NAN));
}

static json_t *priority_to_json(const RunRequest *request, const RequestDetail *detail)
{
    json_t *changes = json_array();
    for (guint i = 0; detail->priority_changes && i < detail->priority_changes->len; i++) {
        const PriorityChange *change = &g_array_index(detail->priority_changes, PriorityChange, i);
        json_array_append_new(changes, json_pack("{so so}", "afterMs", json_from_number(change->after_ms), "priority",
                                                 json_from_text(change->priority)));
    }
    return json_pack("{so so so}", "initial", json_from_text(detail->initial_priority), "last",
                     json_from_text(request->priority), "changes", changes);
}

json_t *resources_to_json(const Sample *sample)
{
    json_t *list = json_array();
    for (guint i = 0; i < sample->run->requests->len; i++) {
        const RunRequest *request = &g_array_index(sample->run->requests, RunRequest, i);
        const RequestDetail *detail = &g_array_index(sample->details, RequestDetail, i);
        json_t *json =
            json_pack("{so so so si}", "url", json_from_text(request->url), "method", json_from_text(request->method),
                      "type", json_from_text(request->type), "status", request->status);
        json_object_set_new(json, "transferBytes", json_from_number((double)request->transfer_bytes));
        json_object_set_new(json, "startMs", json_from_number(request->start_ms));
        json_object_set_new(json, "firstByteMs", json_from_number(request->first_byte_ms));
        json_object_set_new(json, "endMs", json_from_number(request->end_ms));
        json_object_set_new(json, "renderBlocking",
                            detail->blocking == BLOCKING_UNKNOWN ? json_null()
                                                                 : json_boolean(detail->blocking == BLOCKING_YES));
        json_object_set_new(json, "initiator", initiator_to_json(request, detail));
        json_object_set_new(json, "requestPriority", priority_to_json(request, detail));
        json_array_append_new(list, json);
    }
    return list;
}
