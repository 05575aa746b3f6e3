#include "base/scratch.h"
#include "browser/workload/keys.h"

/* Takes `events`. */
static char *describe(json_t *events)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        const char *typed = json_text_at(event, "text");
        g_string_append_printf(text, "%s %s %s %g %g%s%s|", json_text_at(event, "type"), json_text_at(event, "key"),
                               json_text_at(event, "code"), json_number_at(event, "windowsVirtualKeyCode", -1),
                               json_number_at(event, "modifiers", -1), typed ? " " : "", typed ? typed : "");
    }
    json_decref(events);
    return g_string_free(text, FALSE);
}

static void keys_and_chords_become_events(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][2] = {
        {"Enter", "keyDown Enter Enter 13 0 \r|keyUp Enter Enter 13 0|"},
        {"down", "rawKeyDown ArrowDown ArrowDown 40 0|keyUp ArrowDown ArrowDown 40 0|"},
        {"Space", "keyDown   Space 32 0  |keyUp   Space 32 0|"},
        {" ", "keyDown   Space 32 0  |keyUp   Space 32 0|"},
        {"F12", "rawKeyDown F12 F12 123 0|keyUp F12 F12 123 0|"},
        {"+", "keyDown + Equal 187 8 +|keyUp + Equal 187 8|"},
        {"Ctrl + A", "rawKeyDown Control ControlLeft 17 2|rawKeyDown a KeyA 65 2|keyUp a KeyA 65 2|"
                     "keyUp Control ControlLeft 17 0|"},
        {"Shift+Digit1", "rawKeyDown Shift ShiftLeft 16 8|keyDown ! Digit1 49 8 !|keyUp ! Digit1 49 8|"
                         "keyUp Shift ShiftLeft 16 0|"},
        {"Meta++", "rawKeyDown Meta MetaLeft 91 4|rawKeyDown + Equal 187 4|keyUp + Equal 187 4|"
                   "keyUp Meta MetaLeft 91 0|"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_new_string(describe(keys_press(rows[i][0], NULL)), rows[i][1]);
}

static void any_character_can_be_typed(G_GNUC_UNUSED void **state)
{
    assert_new_string(describe(keys_type('Q')), "keyDown Q KeyQ 81 8 Q|keyUp Q KeyQ 81 8|");
    assert_new_string(describe(keys_type(0x1F600)), "keyDown 😀  0 0 😀|keyUp 😀  0 0|");
    assert_new_string(describe(keys_type('\n')), "keyDown Enter Enter 13 0 \r|keyUp Enter Enter 13 0|");
    for (gunichar character = ' '; character <= '~'; character++) {
        g_autoptr(json_t) events = keys_type(character);
        assert_int_equal(*json_text_at(json_array_get(events, 0), "text"), character);
        assert_true(*json_text_at(json_array_get(events, 0), "code"));
    }
}

static void a_mistake_gets_its_cause(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][2] = {
        {"", "missing"},
        {"Control+", "missing"},
        {"ArowDown", "did you mean \"ArrowDown\"?"},
        {"Contrl+a", "did you mean \"Control\"?"},
        {"a+b", "can be held"},
        {"Alt+Shift+Meta+Control+Alt+a", "each once"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(keys_press(rows[i][0], &error));
        assert_error_says(error, rows[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_and_chords_become_events),
        cmocka_unit_test(any_character_can_be_typed),
        cmocka_unit_test(a_mistake_gets_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
