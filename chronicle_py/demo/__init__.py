"""`chronicle demo`: sagas that complete, fail, crash and recover, against services that keep a ledger."""
