// A slot's record, as package record lays it out.
layout(constant_id = 12) const uint POSITIONS = 1;
layout(constant_id = 13) const uint LANGUAGES = 1;
layout(constant_id = 14) const uint RECORD_WORDS = 1;

const uint WINDOW = 0, KEEP_SCORES = 1, LENGTH = 2, BEGIN = 3, LIMIT = 4, PROBE = 5, TIMES = 6, MAX_FIRST_TIME = 7;
const uint TEMPERATURE = 8, SEED = 9, CANDIDATES = 10, DONE = 11, DAMAGED = 12, NO_SPEECH_SHARE = 13, REPORTED = 14;
const uint TOKENS = 15, LOG_PROBS = TOKENS + POSITIONS + 1, ORIGINS = LOG_PROBS + POSITIONS + 1;
const uint LANGUAGE_LOGITS = ORIGINS + POSITIONS, CANDIDATE_PAIRS = LANGUAGE_LOGITS + LANGUAGES;

#define FIELD(index) records[slot * RECORD_WORDS + (index)]
