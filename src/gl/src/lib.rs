//! What GL means: objects, state, errors and queries, turned into wire records.
