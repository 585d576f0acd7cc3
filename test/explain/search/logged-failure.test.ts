import { expect, test } from 'vitest';
import { isLoggedFailure, isLoggedMessage } from '../../../src/explain/search/logged-failure.ts';

test.each([
  ['assert 3 == 1\n +  where 3 = count()', 'assert 3 == 1', true],
  ['assert 3 == 1', 'assert 2 == 1', false],
  [
    "[Errno 2] No such file or directory: '/home/runner/work/shop/zones.txt'",
    "[Errno 2] No such file or directory: '/tmp/c/1/shop/zones.txt'",
    true,
  ],
  ["No such file: '/home/runner/zones.txt'", "No such file: '/home/runner/rates.txt'", false],
  ["assert '/api/v1/users' == 'x'", "assert '/api/v2/users' == 'x'", false],
  ["assert '03/04/2020' == 'x'", "assert '04/03/2020' == 'x'", false],
  ["assert '2020-01-01 09:00' == 'x'", "assert '2020-01-01 00:00' == 'x'", false],
  ["assert '09:00:00' == 'x'", "assert '23:00:00' == 'x'", false],
  ["assert {'a', 'b'} == {'c'}", "assert {'b', 'a'} == {'c'}", true],
  ['<Cart object at 0x7f00aa001000> is empty', '<Cart object at 0x7f00bb002000> is empty', true],
  ['invalid literal for i...', "invalid literal for int() with base 10: 'x'", true],
  ["assert 'abc...xyz' == 'q'", "assert 'abcdefxyz' == 'q'", true],
  ["assert 'abc...xyz' == 'q'", "assert 'abcdefxyz' == 'r'", false],
  ['bad token ***', 'bad token hunter2', true],
  ['assert 0.5123456 < 0.2', 'assert 0.7654321 < 0.2', true],
  ['assert 0.30000000000000004 == 0.3', 'assert 0.29999999999999993 == 0.3', false],
  [
    'expired at datetime.datetime(2042, 1, 2, 3, 4, 5, 678)',
    'expired at datetime.datetime(2042, 1, 2, 3, 5, 9, 123)',
    true,
  ],
  ['expired at 2042-01-02 03:04:05.123456', 'expired at 2042-01-02 12:04:09.654321', false],
  ['...', 'anything', false],
  ['', 'assert 1 == 2', false],
])('%j in a log and %j here: %s', (logged, seen, alike) => {
  expect(isLoggedMessage(logged, seen)).toBe(alike);
});

test.each([
  [{ type: 'KeyError', message: 'a', place: 'tests/t.py:3' }, true],
  [{ type: 'KeyError', message: '', place: 'build/tests/t.py:3' }, true],
  [{ type: 'KeyError', message: '', place: 'tests/t.py:9' }, false],
  [{ type: 'KeyError', message: 'b', place: 'tests/t.py:3' }, false],
  [{ type: 'KeyError', message: 'a', place: 'tests/t.py:9' }, true],
  [{ type: 'KeyError', message: 'b', place: 'tests/t.py:9' }, false],
  [{ type: 'KeyError', message: 'b', place: null }, false],
  [{ type: 'ValueError', message: 'a', place: 'tests/t.py:3' }, false],
  [{ type: '', message: '', place: null }, false],
])('%j in a log is the KeyError here: %s', (logged, same) => {
  expect(isLoggedFailure(logged, { type: 'KeyError', message: 'a', place: 'tests/t.py:3' })).toBe(same);
});
