import { hostname, userInfo } from 'node:os';
import { expect, test } from 'vitest';
import {
  compareMessages,
  isLoggedFailure,
  isLoggedMessage,
  learnFrom,
  resemblesLoggedFailure,
} from '../../../src/explain/search/logged-failure.ts';

const UUIDS = ['77b0a1c2-12f4-4c1b-9a0d-5e0c11d7a942', 'e4d10b9f-7a03-41e8-b2c4-b81f3e6d0275'];

const failure = (message: string) => ({ type: 'AssertionError', message, place: null });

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
  ['invalid literal for i...', "invalid literal for int() with base 10: 'x'", true],
  ["assert 'abc...xyz' == 'q'", "assert 'abcdefxyz' == 'q'", true],
  ["assert 'abc...xyz' == 'q'", "assert 'abcdefxyz' == 'r'", false],
  ['bad token ***', 'bad token hunter2', true],
  ['assert 0.5123456 < 0.2', 'assert 0.7654321 < 0.2', false],
  [String.raw`No such file: 'D:\\a\\shop\\zones.txt'`, "No such file: '/tmp/my shop/zones.txt'", true],
  ["assert '/home/runner...zones.txt' == 'x'", "assert '/tmp/twinrun...zones.txt' == 'x'", true],
  ['/api/v1/users is not in /srv/routes.txt', '/api/v2/users is not in /tmp/c/routes.txt', false],
  ['runner@fv-az12-345 has no licence', `${userInfo().username}@${hostname()} has no licence`, true],
  ['None has no licence', `${hostname()} has no licence`, false],
  ['guest has no licence', `${userInfo().username} has no licence`, false],
  ['...', 'anything', false],
  ['', 'assert 1 == 2', false],
])('%j in a log and %j here: %s', (logged, seen, alike) => {
  expect(isLoggedMessage(failure(logged), seen)).toBe(alike);
});

/** Each `@` stands for the values of the reruns here, in turn. */
test.each([
  ['<Cart at 0x104a3b5e0> is empty', '<Cart at @> is empty', ['0x7f00aa001000', '0x7f3cbb002000'], true],
  ['<Cart at 0x104a3b5e0> is full', '<Cart at @> is empty', ['0x7f00aa001000', '0x7f3cbb002000'], false],
  ['500 for 3f2a-9c1e', '500 for @', ['77b0-a1c2', 'e4d1-0b9f'], true],
  ['404 for 3f2a-9c1e', '500 for @', ['77b0-a1c2', 'e4d1-0b9f'], false],
  ['500 for None', '500 for @', ['77b0-a1c2', 'e4d1-0b9f'], false],
  ['500 for 3f2a9c...', '500 for @ in the end', ['77b0a1c2', 'e4d10b9f'], true],
  ['500 for Non...', '500 for @ in the end', ['77b0a1c2', 'e4d10b9f'], 'maybe'],
  ['job-a1b2-failed', '@', ['job-77b0-failed', 'job-e4d1-failed'], true],
  ['job-ab12-missing', '@', ['job-77b0-failed', 'job-e4d1-failed'], false],
  ['refused 127.0.0.1:8123.', 'refused 127.0.0.1:@.', ['40211', '51877'], true],
  ['refused 127.0.0.1:0.', 'refused 127.0.0.1:@.', ['40211', '51877'], false],
  ['refused 10.0.0.7:8123.', 'refused 127.0.0.1:@.', ['40211', '51877'], false],
  ['assert (404, 8123) == (8123,)', 'assert (500, @) == (@,)', ['40211', '51877'], false],
  ["{'port': 8123} == {'port': 8080}", "{'port': @} == {'port': 8080}", ['40211', '51877'], true],
  ["{'port': 8123} == {'port': 9090}", "{'port': @} == {'port': 8080}", ['40211', '51877'], false],
  ['assert 1.5123456 < 0.2', 'assert @ < 0.2', ['0.7654321', '0.71'], true],
  ['assert 0.30000000000000004 == 0.3', 'assert @ == 0.3', ['0.29999999999999993', '0.29999999999999993'], false],
  ['late at 2041-11-30 23:59:59.5', 'late at @', ['2042-01-02 03:04:05.1', '2042-01-02 03:04:06.9'], true],
  ['at datetime(2041, 11, 30, 1, 2, 3, 4)', 'at datetime(2042, 1, 2, 3, 4, @)', ['5, 678', '6, 12'], true],
  ["key 'Zm9v/Y+g=' is bad", "key '@' is bad", ['q/r/s8Tu=', 'AbCdEf7h='], true],
  ['no /tmp/tmpqwertyui', 'no /tmp/c/@', ['tmp8k2_zz01', 'tmpa7b3c9d1'], true],
  ["assert ['c', 'a', 'b'] == []", 'assert [@] == []', ["'a', 'b', 'c'", "'b', 'c', 'a'"], true],
  ["assert ['c', 'a', 'z'] == []", 'assert [@] == []', ["'a', 'b', 'c'", "'b', 'c', 'a'"], false],
  ['status 404', 'status @', ['500', '502'], false],
  ['status 502', 'status @', ['500', '502', '500'], true],
  ['the queue is None', 'the queue is @', ['full', 'gone'], false],
  ['assert 93 == 100', 'assert @ == 100', ['97', '95', '96'], 'maybe'],
  ['status 404.', 'status @.', ['500', '502', '503'], 'maybe'],
  ['status 503.', 'status @.', ['500', '502', '503'], true],
  ['got E404, 12 left', 'got @, 12 left', ['E500', 'E502', 'E503'], 'maybe'],
  ['http-404-error', '@', ['http-500-error', 'http-502-error', 'http-503-error'], 'maybe'],
  ['refused 127.0.0.1:443', 'refused 127.0.0.1:@', ['40211', '51877'], 'maybe'],
  ['the queue is None', 'the queue is @', ['full', 'gone', 'busy'], 'maybe'],
  ['the queue is gone', 'the queue is @', ['full', 'gone', 'busy'], true],
  ['the queue is fu...', 'the queue is @ now', ['fine', 'gone', 'busy'], 'maybe'],
  ['order rejected', 'order @', ['77b0a1c2', 'e4d10b9f'], 'maybe'],
  ['order ERROR404', 'order @', ['77b0a1c2', 'e4d10b9f'], 'maybe'],
  ['order abcde123', 'order @', ['77b0a1c2', 'e4d10b9f'], true],
  ['got float16', 'got @', ['float32', 'float64', 'float80'], 'maybe'],
  ['took 900ms', 'took @', ['120ms', '135ms', '140ms'], 'maybe'],
  ['assert 93000 == 100', 'assert @ == 100', ['97', '95', '96'], 'maybe'],
  ['v2024-None', '@', ['v2024-full', 'v2024-gone', 'v2024-busy'], 'maybe'],
  ['8f3a9c1e-404', '@', ['77b0a1c2-500', 'e4d10b9f-500'], 'maybe'],
  ['8f3a9c1e-500', '@', ['77b0a1c2-500', 'e4d10b9f-500'], true],
  ['order lost-8f3a9c1e', 'order @', ['77b0a1c2', 'e4d10b9f'], 'maybe'],
  ['token x_9Qa-7fLm2b', 'token @', ['Zk3vB8-qT1pw', 'h7Gd2LmQ9xYc'], true],
  ['no cart-8f3a9c1e-abcd-4e04-beef-0123456789ab', 'no cart-@', UUIDS, true],
  ['no 8f3a9c1e-ab...', 'no @', UUIDS, true],
  [
    "'8f3a9c1e-abc...ef-0123456789ab'",
    "'@'",
    ['77b0a1c2-12f...0d-5e0c11d7a942', 'e4d10b9f-7a0...c4-b81f3e6d0275'],
    true,
  ],
  ['late at 23:59:59', 'late at @', ['03:04:05', '03:04:06'], true],
  ['timed out', '@', ['no bucket', 'queue: full'], false],
])('%j in a log and %j here, with %j: %s', (message, form, values, alike) => {
  const [logged, seen] = [failure(message), values.map((value) => form.replaceAll('@', value))];

  learnFrom(logged, seen);

  const isSure = compareMessages(logged, seen, true).isLogged;
  const readings = seen.map((each) => isLoggedMessage(logged, each) && (isSure || 'maybe'));
  expect(readings).toEqual(seen.map(() => alike));
});

test('where nothing is rerun, an address is no other failure', () => {
  const [logged, seen] = [failure('<Cart at 0x104a3b5e0> is empty'), failure('<Cart at 0x7f00aa001000> is empty')];
  expect([isLoggedFailure(logged, seen), resemblesLoggedFailure(logged, seen)]).toEqual([false, true]);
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
