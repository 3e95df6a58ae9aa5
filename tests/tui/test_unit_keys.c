/* A key has one meaning, in whichever pane it is pressed. */
#include <string.h>

#include "tests/support/unit.h"
#include "tui/keys.h"
#include "views/registry.h"

static void no_two_meanings_share_a_key_or_a_word(void **state)
{
    for (KeyMeaning one = MEANS_NOTHING + 1; one < KEY_MEANING_COUNT; one++) {
        assert_true(key_meaning_key(one) > ' ');
        for (KeyMeaning other = MEANS_NOTHING + 1; other < one; other++) {
            assert_int_not_equal(key_meaning_key(one), key_meaning_key(other));
            assert_string_not_equal(key_meaning_word(one), key_meaning_word(other));
        }
    }
}

static void a_key_of_every_pane_keeps_its_meaning(void **state)
{
    for (KeyMeaning meaning = MEANS_NOTHING + 1; meaning < KEY_MEANING_COUNT; meaning++) {
        char key = key_meaning_key(meaning);
        assert_int_equal(action_of_key(key),
                         meaning == MEANS_HOTTEST ? ACTION_HOTTEST : ACTION_NONE);
        /* A pane's digit may be bound only to go to that pane. */
        const View *const *pane = views;
        while (*pane && (*pane)->digit != key)
            pane++;
        if (*pane)
            assert_string_equal((*pane)->command, key_meaning_word(meaning));
    }
}

static void a_pane_binds_a_meaning_once(void **state)
{
    for (const View *const *view = views; *view; view++) {
        for (const ViewKey *key = (*view)->keys; key && key->meaning; key++) {
            assert_in_range(key->meaning, MEANS_NOTHING + 1, KEY_MEANING_COUNT - 1);
            assert_ptr_equal(keys_of_view(*view, key_meaning_key(key->meaning)), key);
        }
    }
}

static void assert_all_panes_agree(const ViewKey *with)
{
    for (const View *const *view = views; *view; view++)
        for (const ViewKey *key = (*view)->keys; key && key->meaning; key++)
            if (key->option && strcmp(key->option->name, with->option->name) == 0)
                assert_int_equal(key->meaning, with->meaning);
}

static void an_option_has_the_same_key_in_every_pane(void **state)
{
    for (const View *const *view = views; *view; view++)
        for (const ViewKey *key = (*view)->keys; key && key->meaning; key++)
            if (key->option)
                assert_all_panes_agree(key);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_two_meanings_share_a_key_or_a_word),
        cmocka_unit_test(a_key_of_every_pane_keeps_its_meaning),
        cmocka_unit_test(a_pane_binds_a_meaning_once),
        cmocka_unit_test(an_option_has_the_same_key_in_every_pane),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
