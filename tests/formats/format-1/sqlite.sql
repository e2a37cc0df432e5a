PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE chronicle_format (version INTEGER NOT NULL);
INSERT INTO chronicle_format VALUES (1);
CREATE TABLE chronicle_state (
    namespace TEXT NOT NULL, saga TEXT NOT NULL, saga_id TEXT NOT NULL, version TEXT NOT NULL,
    label TEXT NOT NULL, since INTEGER NOT NULL, wake_at INTEGER, body BLOB NOT NULL);
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'finished', 'c0ffee000000000111', 'completed', 1799999950000, NULL, CAST('{"format":1,"life":"1a3185b65a0c0ffee00000000011","created":1799999940000,"updated":1799999950000,"since":1799999950000,"state":"completed","length":21,"types":{"Booked":false,"Reminder":false,"Charged":true,"Prepared":false,"Fit":true,"Returned":false},"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2","b80a6e841042cf3082e2d86a","6ca44c538d4a4e4ef122dc35"],"value":19.9,"owner":"finance"}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'long', 'c0ffee000000000227', 'pending', 1799999880000, 1800086280000, CAST('{"format":1,"life":"1a3185a7b40c0ffee00000000021","created":1799999880000,"updated":1799999880000,"since":1799999880000,"state":"pending","types":{"Booked":false,"Charged":true,"Noted":false},"length":39,"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2","b1c5a64678134bb9c0f7f766","4c43e65ade7d86241a168eb7","b2e7845e9bc21565192244d8","eae44551e5cc25fd38a621fa","4f62d33539230710350c3a68","cfdbd34a8b3472c95433bbb0","99da66b7ab2df21ae3ff2677","41c8a8f923af4bcf5122839e","c11fdd27dc56acb045a0b070","53867f0568ef415527821763","6c439a9e807e5994bead702a","ac27f4b7d0fb7ed5d55fbec5","21b7ea254cb7af77d0c87d48","85c0f285af974a1800d3a87d"],"value":19.9,"timers":[[1800086280000,2,"Reminder"]]}
{"price":"19.90","notes":17}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'early', 'c0ffee00000000032', 'unstarted', 1799999820000, 1800604620000, CAST('{"format":1,"life":"1a3185990e0c0ffee00000000031","created":1799999820000,"updated":1799999820000,"since":1799999820000,"types":{"Noted":false},"length":1,"seen":["c5c0e1c848f752550f7d2dcd"],"start_by":1800604620000,"never_started":false,"inbox":[[1799999820000,1,"Noted"]]}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'no_id', 'c0ffee00000000044', 'pending', 1799999760000, 1799999790000, CAST('{"format":1,"life":"1a31858a680c0ffee00000000041","created":1799999760000,"updated":1799999760000,"since":1799999760000,"state":"pending","types":{"Booked":false,"Charged":true},"length":3,"unreturned":[["b9a76197cb9f04b9d996a5a8",3]],"value":19.9,"running":3,"running_key":null,"attempts":1,"holder":"c0ffee0000000004"}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'dead_in_a_handler', 'c0ffee00000000054', 'pending', 1799999700000, 1799999730000, CAST('{"format":1,"life":"1a31857bc20c0ffee00000000051","created":1799999700000,"updated":1799999700000,"since":1799999700000,"state":"pending","types":{"Booked":false,"Charged":true},"length":3,"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2"],"value":19.9,"running":3,"running_key":"50b89ae6b57330bb174c08d2","attempts":1,"holder":"c0ffee0000000005"}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'dead_in_a_step', 'c0ffee00000000067', 'pending', 1799999640000, 1799999670000, CAST('{"format":1,"life":"1a31856d1c0c0ffee00000000061","created":1799999640000,"updated":1799999640000,"since":1799999640000,"state":"pending","types":{"Booked":false,"Prepared":false,"Fit":true},"length":8,"seen":["bac4cd4608be11e0df170f21","2fe97d570ded8a6c82a24666"],"value":19.9,"running":3,"running_key":"2fe97d570ded8a6c82a24666","attempts":1,"holder":"c0ffee0000000006"}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'dead_in_an_undo', 'c0ffee0000000007a', 'compensating', 1799999580000, 1799999610000, CAST('{"format":1,"life":"1a31855e760c0ffee00000000071","created":1799999580000,"updated":1799999580000,"since":1799999580000,"state":"compensating","types":{"Booked":false,"Insured":true,"Charged":true,"Cancelled":false},"length":11,"seen":["bac4cd4608be11e0df170f21","5e30307946babb272b4a43a6","ba5d073d9aa77c2809d029d6","6316130ea9e69da248b46611"],"value":19.9,"holder":"c0ffee0000000007","error":["SagaRejected","cancelled"],"failed":7,"rejected_at":1799999580000,"undo_due":0,"hooks":[]}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'dead_in_a_hook', 'c0ffee00000000085', 'completed', 1799999520000, 1799999550000, CAST('{"format":1,"life":"1a31854fd00c0ffee00000000081","created":1799999520000,"updated":1799999520000,"since":1799999520000,"state":"completed","types":{"Booked":false,"Returned":false},"length":5,"seen":["bac4cd4608be11e0df170f21","813a96573af8ffbf1514e0af"],"value":19.9,"holder":"c0ffee0000000008","hooks":[[5,"on_completed",1,null,true]]}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'dead_in_a_send', 'c0ffee00000000093', 'pending', 1799999460000, 1799999490000, CAST('{"format":1,"life":"1a3185412a0c0ffee00000000091","created":1799999460000,"updated":1799999460000,"since":1799999460000,"state":"pending","types":{"Booked":false},"length":4,"seen":["bac4cd4608be11e0df170f21"],"value":19.9,"outbox":[2,3,1799999490000,"c0ffee0000000009",null,[]],"timers":[]}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'hook_failing', 'c0ffee000000000a7', 'rejected', 1799999400000, 1799999401000, CAST('{"format":1,"life":"1a318532840c0ffee000000000a1","created":1799999400000,"updated":1799999400000,"since":1799999400000,"state":"rejected","types":{"Booked":false,"Cancelled":false},"length":8,"seen":["bac4cd4608be11e0df170f21","07e0d74495220ac32ffe3597"],"value":19.9,"error":["SagaRejected","cancelled"],"failed":3,"rejected_at":1799999400000,"undo_due":null,"hooks":[[5,"on_rejected",1,[["TransientError","down"],1799999400000,1,1799999401000,false],false]],"cases":[]}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'hook_set_aside', 'c0ffee000000000b7', 'completed', 1799999340000, NULL, CAST('{"format":1,"life":"1a318523de0c0ffee000000000b1","created":1799999340000,"updated":1799999340000,"since":1799999340000,"state":"completed","length":8,"types":{"Booked":false,"Returned":false},"seen":["bac4cd4608be11e0df170f21","813a96573af8ffbf1514e0af"],"hooks":[],"value":19.9}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'steps_changed', 'c0ffee000000000ca', 'pending+attention', 1799999280000, NULL, CAST('{"format":1,"life":"1a318515380c0ffee000000000c1","created":1799999280000,"updated":1799999290000,"since":1799999280000,"state":"pending","length":12,"types":{"Booked":false,"Prepared":false,"Fit":true},"seen":["bac4cd4608be11e0df170f21","2fe97d570ded8a6c82a24666"],"running":3,"running_key":"2fe97d570ded8a6c82a24666","attempts":2,"setback":[["StepsChanged","The handler returned without asking for steps that it ran before"],1799999280000,2,1799999292000,true],"setback_attempt":2,"value":19.9,"steps_changed":true,"harmless_attempts":0}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'step_rejected', 'c0ffee000000000dd', 'rejected', 1799999220000, NULL, CAST('{"format":1,"life":"1a318506920c0ffee000000000d1","created":1799999220000,"updated":1799999220000,"since":1799999220000,"state":"rejected","types":{"Booked":false,"Prepared":false,"Fit":true},"length":20,"seen":["bac4cd4608be11e0df170f21","2fe97d570ded8a6c82a24666"],"value":19.9,"error":["StepFailed","Fit failed: SagaRejected: no seat"],"failed":8,"rejected_at":1799999220000,"undo_due":null,"hooks":[],"cases":[]}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'no_effect', 'c0ffee000000000e7', 'rejected', 1799999160000, NULL, CAST('{"format":1,"life":"1a3184f7ec0c0ffee000000000e1","created":1799999160000,"updated":1799999160000,"since":1799999160000,"state":"rejected","types":{"Booked":false,"Charged":true},"length":8,"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2"],"value":19.9,"error":["Declined","no funds"],"failed":3,"rejected_at":1799999160000,"undo_due":null,"hooks":[],"cases":[]}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'result_unknown', 'c0ffee000000000f6', 'compensation_failed+attention', 1799999100000, NULL, CAST('{"format":1,"life":"1a3184e9460c0ffee000000000f1","created":1799999100000,"updated":1799999100000,"since":1799999100000,"state":"compensation_failed","types":{"Booked":false,"Insured":true},"length":7,"seen":["bac4cd4608be11e0df170f21","5e30307946babb272b4a43a6"],"value":19.9,"error":["ValueError","garbled answer"],"failed":3,"rejected_at":1799999100000,"undo_due":null,"hooks":[],"cases":[["result_unknown",3,"Insured",["ResultUnknown","cancel_policy requires a result, and the handler did not return one"]]]}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'with_a_person', 'c0ffee00000000108', 'compensation_failed+attention', 1799999040000, NULL, CAST('{"format":1,"life":"1a3184daa00c0ffee00000000101","created":1799999040000,"updated":1799999040000,"since":1799999040000,"state":"compensation_failed","types":{"Booked":false,"Charged":true},"length":9,"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2"],"value":19.9,"error":["SagaRejected","fraud"],"failed":0,"rejected_at":1799999040000,"undo_due":null,"hooks":[],"cases":[["undo_rejected",3,"Charged",["CompensationRejected","the card is closed"]]]}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'reopened', 'c0ffee0000000011a', 'compensating', 1799998980000, 1799998981000, CAST('{"format":1,"life":"1a3184cbfa0c0ffee00000000111","created":1799998980000,"updated":1799998980000,"since":1799998980000,"state":"compensating","length":13,"types":{"Booked":false,"Charged":true},"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2"],"error":["SagaRejected","fraud"],"rejected_at":1799998980000,"cases":[],"value":19.9,"undo_due":1799998981000,"hooks":[]}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'settled_by_hand', 'c0ffee0000000012f', 'rejected', 1799998920000, NULL, CAST('{"format":1,"life":"1a3184bd540c0ffee00000000121","created":1799998920000,"updated":1799998920000,"since":1799998920000,"state":"rejected","length":20,"types":{"Booked":false,"Charged":true,"Insured":true,"Cancelled":false},"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2","c09a72823274ccba790924f2","6316130ea9e69da248b46611"],"error":["SagaRejected","cancelled"],"failed":7,"rejected_at":1799998920000,"cases":[],"value":19.9,"undo_due":null,"hooks":[]}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'awaiting', 'c0ffee00000000139', 'compensating', 1799998860000, 1800603660000, CAST('{"format":1,"life":"1a3184aeae0c0ffee00000000131","created":1799998860000,"updated":1799998860000,"since":1799998860000,"state":"compensating","types":{"Booked":false,"Deposited":true,"Cancelled":false},"length":10,"seen":["bac4cd4608be11e0df170f21","10f3274bf45313c62b8606c2","c7fe14c21c781dc57c85f002"],"value":19.9,"error":["SagaRejected","cancelled"],"failed":5,"rejected_at":1799998860000,"undo_due":1800603660000,"hooks":[],"cases":[]}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'confirmed', 'c0ffee0000000014c', 'rejected', 1799998800000, NULL, CAST('{"format":1,"life":"1a3184a0080c0ffee00000000141","created":1799998800000,"updated":1799998800000,"since":1799998800000,"state":"rejected","length":17,"types":{"Booked":false,"Deposited":true,"Cancelled":false,"DepositRepaid":false},"seen":["bac4cd4608be11e0df170f21","10f3274bf45313c62b8606c2","c7fe14c21c781dc57c85f002","590490746d4a81d272e53c97","2254cc922d6e84abe21da0ef"],"error":["SagaRejected","cancelled"],"failed":5,"rejected_at":1799998800000,"undo_due":null,"value":19.9,"cases":[],"hooks":[]}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'refused', 'c0ffee0000000015a', 'compensation_failed+attention', 1799998740000, NULL, CAST('{"format":1,"life":"1a318491620c0ffee00000000151","created":1799998740000,"updated":1799998740000,"since":1799998740000,"state":"compensation_failed","length":13,"types":{"Booked":false,"Deposited":true,"Cancelled":false,"DepositKept":false},"seen":["bac4cd4608be11e0df170f21","10f3274bf45313c62b8606c2","c7fe14c21c781dc57c85f002","5d3521e80b446c35f3890f33"],"error":["SagaRejected","cancelled"],"failed":5,"rejected_at":1799998740000,"undo_due":null,"value":19.9,"cases":[["undo_rejected",3,"Deposited",["CompensationRejected","DepositKept says that the undo failed"]]]}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'late', 'c0ffee0000000016a', 'compensating+attention', 1799998680000, 1799998681000, CAST('{"format":1,"life":"1a318482bc0c0ffee00000000161","created":1799998680000,"updated":1799998680000,"since":1799998680000,"state":"compensating","length":14,"types":{"Booked":false,"Cancelled":false,"Charged":true,"Tipped":true},"seen":["bac4cd4608be11e0df170f21","07e0d74495220ac32ffe3597","ba5d073d9aa77c2809d029d6","6a576b769e00725b82a18d4b"],"error":["SagaRejected","cancelled"],"failed":3,"rejected_at":1799998680000,"cases":[["late_message",9,"Charged",null]],"value":19.9,"undo_due":1799998681000}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'doubted', 'c0ffee00000000177', 'compensating', 1799998660000, 1799998661000, CAST('{"format":1,"life":"1a318474160c0ffee00000000171","created":1799998620000,"updated":1799998660000,"since":1799998660000,"state":"compensating","length":14,"types":{"Booked":false,"Charged":true},"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2"],"error":["SagaRejected","gave up"],"failed":3,"rejected_at":1799998660000,"value":19.9,"undo_due":1799998661000,"cases":[]}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'unreadable', 'c0ffee000000001a1', 'pending+attention', 1799998560000, 1799998561000, CAST('{"format":1,"life":"1a318465700c0ffee00000000191","created":1799998560000,"updated":1799998570000,"since":1799998560000,"state":"pending","length":4,"types":{"Booked":false,"Charged":true},"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2"],"running":3,"running_key":"50b89ae6b57330bb174c08d2","attempts":1,"setback":[["TransientError","down"],1799998560000,1,1799998561000,false],"setback_attempt":1,"value":19.9,"unreadable":"The log of this Rental holds a message of type Charged, which this code lacks. Deploy code that has it, or mark its new class with @formerly(\"Charged\")."}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'purged', 'c0ffee000000001b8', 'purged', 1799998500000, NULL, CAST('{"format":1,"life":"1a318456ca0c0ffee000000001b1","created":1799998500000,"updated":1799998500000,"since":1799998500000,"state":"completed","seen":["bac4cd4608be11e0df170f21","813a96573af8ffbf1514e0af"],"purged":true}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'purged_after_rejection', 'c0ffee000000001cc', 'purged', 1799998440000, NULL, CAST('{"format":1,"life":"1a318448240c0ffee000000001c1","created":1799998440000,"updated":1799998440000,"since":1799998440000,"state":"rejected","seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2","c7fe14c21c781dc57c85f002"],"purged":true}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'half_purged', 'c0ffee000000001d7', 'purging', 1799998380000, NULL, CAST('{"format":1,"life":"1a3184397e0c0ffee000000001d1","created":1799998380000,"updated":1799998380000,"since":1799998380000,"state":"completed","seen":["bac4cd4608be11e0df170f21","813a96573af8ffbf1514e0af"],"purged":true}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'handler_stuck', 'c0ffee000000001ed', 'pending+attention', 1799996580000, NULL, CAST('{"format":1,"life":"1a3182820a0c0ffee000000001e1","created":1799996580000,"updated":1799997480000,"since":1799996580000,"state":"pending","length":13,"types":{"Booked":false,"Charged":true,"Noted":false},"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2","b1c5a64678134bb9c0f7f766"],"running":3,"running_key":"50b89ae6b57330bb174c08d2","attempts":5,"harmless_attempts":5,"setback":[["Closed","closed"],1799996580000,5,1799997496000,true],"setback_attempt":5,"inbox":[[1799996580000,5,"Noted"]],"value":19.9,"steps_changed":false}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'hook_stuck', 'c0ffee000000001fe', 'completed+attention', 1799994780000, NULL, CAST('{"format":1,"life":"1a3180ca960c0ffee000000001f1","created":1799994780000,"updated":1799995740000,"since":1799994780000,"state":"completed","length":10,"types":{"Booked":false,"Returned":false},"seen":["bac4cd4608be11e0df170f21","813a96573af8ffbf1514e0af"],"hooks":[[5,"on_completed",5,[["ValueError","no such template"],1799994780000,5,1799995756000,true],false]],"value":19.9}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'outbox_stuck', 'c0ffee0000000020e', 'pending+attention', 1799992980000, 1799993972000, CAST('{"format":1,"life":"1a317f13220c0ffee00000000201","created":1799992980000,"updated":1799993940000,"since":1799992980000,"state":"pending","length":8,"types":{"Booked":false},"seen":["bac4cd4608be11e0df170f21"],"outbox":[3,5,1799993972000,null,[["TransientError","down"],1799992980000,6,1799993972000,true],[4]],"value":19.9}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'undo_exhausted', 'c0ffee000000002131', 'compensation_failed+attention', 1799992380000, NULL, CAST('{"format":1,"life":"1a317d5bae0c0ffee00000000211","created":1799991180000,"updated":1799992380000,"since":1799992380000,"state":"compensation_failed","length":50,"types":{"Booked":false,"Charged":true,"Cancelled":false},"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2","c7fe14c21c781dc57c85f002"],"error":["SagaRejected","cancelled"],"failed":5,"rejected_at":1799991180000,"undo_due":null,"value":19.9,"cases":[["undo_failed",3,"Charged",["ValueError","bad request"]]]}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'unconfirmed', 'c0ffee0000000022a', 'compensation_failed+attention', 1799904780000, NULL, CAST('{"format":1,"life":"1a2eea2dae0c0ffee00000000221","created":1799299980000,"updated":1799904780000,"since":1799904780000,"state":"compensation_failed","length":11,"types":{"Booked":false,"Deposited":true,"Cancelled":false},"seen":["bac4cd4608be11e0df170f21","10f3274bf45313c62b8606c2","c7fe14c21c781dc57c85f002"],"error":["SagaRejected","cancelled"],"failed":5,"rejected_at":1799299980000,"undo_due":null,"value":19.9,"cases":[["undo_unconfirmed",3,"Deposited",["TimeoutError","repay_deposit was not confirmed by its deadline"]]]}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'never_started', 'c0ffee00000000233', 'unstarted+attention', 1798608780000, NULL, CAST('{"format":1,"life":"1a2c56ffae0c0ffee00000000231","created":1798608780000,"updated":1799213580000,"since":1798608780000,"length":1,"types":{"Noted":false},"seen":["c5c0e1c848f752550f7d2dcd"],"inbox":[[1798608780000,1,"Noted"]],"start_by":null,"never_started":true}
null' AS BLOB));
CREATE UNIQUE INDEX chronicle_state_key ON chronicle_state (namespace, saga, saga_id);
CREATE INDEX chronicle_state_label ON chronicle_state (namespace, saga, label, since, saga_id);
CREATE INDEX chronicle_state_wake ON chronicle_state (namespace, saga, wake_at, saga_id)
    WHERE wake_at IS NOT NULL;
CREATE TABLE chronicle_log (
    namespace TEXT NOT NULL, life TEXT NOT NULL, position INTEGER NOT NULL, key TEXT, body BLOB NOT NULL);
INSERT INTO chronicle_log VALUES ('default', '1a3185b65a0c0ffee00000000011', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999940000,"writer":"c0ffee0000000001"}
[{"rental":"finished","price":"19.90","announcements":1,"remind_after":[5]},	[["price"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185b65a0c0ffee00000000011', 2, NULL, CAST('{"kind":"published","name":"Announced","metadata":{"number":1},"trace":"trace-1","at":1799999940000,"writer":"c0ffee0000000001"}
{"rental":"finished","number":1}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185b65a0c0ffee00000000011', 3, NULL, CAST('{"kind":"scheduled","name":"Reminder","originator":"Rental","metadata":{"branch":"Łódź"},"trace":"trace-1","due":1799999945000,"at":1799999940000,"writer":"c0ffee0000000001"}
{"rental":"finished"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185b65a0c0ffee00000000011', 4, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999940000,"writer":"c0ffee0000000001"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185b65a0c0ffee00000000011', 5, NULL, CAST('{"message_id":"1a3185b65a0c0ffee00000000011-3","originator":"Rental","metadata":{"branch":"Łódź"},"trace":"trace-1","replaces":3,"kind":"started","name":"Reminder","at":1799999950000,"writer":"c0ffee0000000001"}
{"rental":"finished"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185b65a0c0ffee00000000011', 6, NULL, CAST('{"kind":"ended","of":5,"status":"succeeded","returned":true,"at":1799999950000,"writer":"c0ffee0000000001"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185b65a0c0ffee00000000011', 7, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799999950000,"writer":"c0ffee0000000001"}
{"rental":"finished"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185b65a0c0ffee00000000011', 8, NULL, CAST('{"kind":"ended","of":7,"status":"succeeded","returned":true,"at":1799999950000,"writer":"c0ffee0000000001"}
"charge-1"' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185b65a0c0ffee00000000011', 9, NULL, CAST('{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Prepared","at":1799999950000,"writer":"c0ffee0000000001"}
{"rental":"finished"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185b65a0c0ffee00000000011', 10, NULL, CAST('{"parent":9,"call":1,"kind":"started","name":"Fit","undo":"any","at":1799999950000,"writer":"c0ffee0000000001"}
{"part":"roof box"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185b65a0c0ffee00000000011', 11, NULL, CAST('{"kind":"ended","of":10,"status":"succeeded","returned":true,"at":1799999950000,"writer":"c0ffee0000000001"}
"fitted roof box"' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185b65a0c0ffee00000000011', 12, NULL, CAST('{"parent":9,"call":2,"member":0,"size":2,"limit":1,"kind":"started","name":"Fit","undo":"any","at":1799999950000,"writer":"c0ffee0000000001"}
{"part":"chains"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185b65a0c0ffee00000000011', 13, NULL, CAST('{"kind":"ended","of":12,"status":"succeeded","returned":true,"at":1799999950000,"writer":"c0ffee0000000001"}
"fitted chains"' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185b65a0c0ffee00000000011', 14, NULL, CAST('{"parent":9,"call":2,"member":1,"size":2,"limit":1,"kind":"started","name":"Fit","undo":"any","at":1799999950000,"writer":"c0ffee0000000001"}
{"part":"seat"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185b65a0c0ffee00000000011', 15, NULL, CAST('{"kind":"ended","of":14,"status":"succeeded","returned":true,"at":1799999950000,"writer":"c0ffee0000000001"}
"fitted seat"' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185b65a0c0ffee00000000011', 16, NULL, CAST('{"kind":"ended","of":9,"status":"succeeded","returned":true,"at":1799999950000,"writer":"c0ffee0000000001"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185b65a0c0ffee00000000011', 17, NULL, CAST('{"message_id":"m4","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Returned","at":1799999950000,"writer":"c0ffee0000000001"}
{"rental":"finished"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185b65a0c0ffee00000000011', 18, NULL, CAST('{"kind":"ended","of":17,"status":"succeeded","returned":true,"at":1799999950000,"writer":"c0ffee0000000001"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185b65a0c0ffee00000000011', 19, NULL, CAST('{"message_id":"m4","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_completed","at":1799999950000,"writer":"c0ffee0000000001"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185b65a0c0ffee00000000011', 20, NULL, CAST('{"kind":"ended","of":19,"status":"succeeded","at":1799999950000,"writer":"c0ffee0000000001"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185b65a0c0ffee00000000011', 21, NULL, CAST('{"kind":"act","name":"assign","by":"on-call","note":"ticket 7","detail":"finance","at":1799999950000,"writer":"c0ffee0000000001"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999880000,"writer":"c0ffee0000000002"}
[{"rental":"long","price":"19.90","announcements":0,"remind_after":[86400]},	[["announcements","price"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 2, NULL, CAST('{"kind":"scheduled","name":"Reminder","originator":"Rental","metadata":{"branch":"Łódź"},"trace":"trace-1","due":1800086280000,"at":1799999880000,"writer":"c0ffee0000000002"}
{"rental":"long"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 3, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 4, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799999880000,"writer":"c0ffee0000000002"}
{"rental":"long"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 5, NULL, CAST('{"kind":"ended","of":4,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}
"charge-1"' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 6, NULL, CAST('{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}
{"rental":"long"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 7, NULL, CAST('{"kind":"ended","of":6,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 8, NULL, CAST('{"message_id":"m4","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}
{"rental":"long"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 9, NULL, CAST('{"kind":"ended","of":8,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 10, NULL, CAST('{"message_id":"m5","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}
{"rental":"long"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 11, NULL, CAST('{"kind":"ended","of":10,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 12, NULL, CAST('{"message_id":"m6","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}
{"rental":"long"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 13, NULL, CAST('{"kind":"ended","of":12,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 14, NULL, CAST('{"message_id":"m7","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}
{"rental":"long"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 15, NULL, CAST('{"kind":"ended","of":14,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 16, NULL, CAST('{"message_id":"m8","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}
{"rental":"long"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 17, NULL, CAST('{"kind":"ended","of":16,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 18, NULL, CAST('{"message_id":"m9","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}
{"rental":"long"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 19, NULL, CAST('{"kind":"ended","of":18,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 20, NULL, CAST('{"message_id":"m10","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}
{"rental":"long"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 21, NULL, CAST('{"kind":"ended","of":20,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 22, NULL, CAST('{"message_id":"m11","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}
{"rental":"long"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 23, NULL, CAST('{"kind":"ended","of":22,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 24, NULL, CAST('{"message_id":"m12","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}
{"rental":"long"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 25, NULL, CAST('{"kind":"ended","of":24,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 26, NULL, CAST('{"message_id":"m13","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}
{"rental":"long"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 27, NULL, CAST('{"kind":"ended","of":26,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 28, NULL, CAST('{"message_id":"m14","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}
{"rental":"long"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 29, NULL, CAST('{"kind":"ended","of":28,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 30, NULL, CAST('{"message_id":"m15","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}
{"rental":"long"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 31, NULL, CAST('{"kind":"ended","of":30,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 32, NULL, CAST('{"message_id":"m16","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}
{"rental":"long"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 33, NULL, CAST('{"kind":"ended","of":32,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 34, '5ea0968cf61d7adaaf97bd98', CAST('{"message_id":"m17","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}
{"rental":"long"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 35, NULL, CAST('{"kind":"ended","of":34,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 36, '2416382fbf0d425059efaeba', CAST('{"message_id":"m18","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}
{"rental":"long"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 37, NULL, CAST('{"kind":"ended","of":36,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 38, '49a8b6c8523b1670fae14a93', CAST('{"message_id":"m19","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}
{"rental":"long"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185a7b40c0ffee00000000021', 39, NULL, CAST('{"kind":"ended","of":38,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185990e0c0ffee00000000031', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"received","key":"c5c0e1c848f752550f7d2dcd","name":"Noted","at":1799999820000,"writer":"c0ffee0000000003"}
{"rental":"early"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31858a680c0ffee00000000041', 1, NULL, CAST('{"trace":"trace-1","kind":"started","name":"Booked","at":1799999760000,"writer":"c0ffee0000000004"}
[{"rental":"no_id","price":"19.90","announcements":0,"remind_after":[]},	[["announcements","price","remind_after"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31858a680c0ffee00000000041', 2, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999760000,"writer":"c0ffee0000000004"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31858a680c0ffee00000000041', 3, NULL, CAST('{"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799999760000,"writer":"c0ffee0000000004"}
{"rental":"no_id"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31857bc20c0ffee00000000051', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999700000,"writer":"c0ffee0000000005"}
[{"rental":"dead_in_a_handler","price":"19.90","announcements":0,"remind_after":[]},	[["announcements","price","remind_after"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31857bc20c0ffee00000000051', 2, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999700000,"writer":"c0ffee0000000005"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31857bc20c0ffee00000000051', 3, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799999700000,"writer":"c0ffee0000000005"}
{"rental":"dead_in_a_handler"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31856d1c0c0ffee00000000061', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999640000,"writer":"c0ffee0000000006"}
[{"rental":"dead_in_a_step","price":"19.90","announcements":0,"remind_after":[]},	[["announcements","price","remind_after"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31856d1c0c0ffee00000000061', 2, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999640000,"writer":"c0ffee0000000006"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31856d1c0c0ffee00000000061', 3, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Prepared","at":1799999640000,"writer":"c0ffee0000000006"}
{"rental":"dead_in_a_step"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31856d1c0c0ffee00000000061', 4, NULL, CAST('{"parent":3,"call":1,"kind":"started","name":"Fit","undo":"any","at":1799999640000,"writer":"c0ffee0000000006"}
{"part":"roof box"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31856d1c0c0ffee00000000061', 5, NULL, CAST('{"kind":"ended","of":4,"status":"failed","error":["ValueError","none left"],"at":1799999640000,"writer":"c0ffee0000000006"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31856d1c0c0ffee00000000061', 6, NULL, CAST('{"parent":3,"call":2,"member":0,"size":2,"limit":1,"kind":"started","name":"Fit","undo":"any","at":1799999640000,"writer":"c0ffee0000000006"}
{"part":"chains"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31856d1c0c0ffee00000000061', 7, NULL, CAST('{"kind":"ended","of":6,"status":"succeeded","returned":true,"at":1799999640000,"writer":"c0ffee0000000006"}
"fitted chains"' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31856d1c0c0ffee00000000061', 8, NULL, CAST('{"parent":3,"call":2,"member":1,"size":2,"limit":1,"kind":"started","name":"Fit","undo":"any","at":1799999640000,"writer":"c0ffee0000000006"}
{"part":"seat"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31855e760c0ffee00000000071', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999580000,"writer":"c0ffee0000000007"}
[{"rental":"dead_in_an_undo","price":"19.90","announcements":0,"remind_after":[]},	[["announcements","price","remind_after"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31855e760c0ffee00000000071', 2, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999580000,"writer":"c0ffee0000000007"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31855e760c0ffee00000000071', 3, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Insured","undo":"needs_result","at":1799999580000,"writer":"c0ffee0000000007"}
{"rental":"dead_in_an_undo"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31855e760c0ffee00000000071', 4, NULL, CAST('{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799999580000,"writer":"c0ffee0000000007"}
42' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31855e760c0ffee00000000071', 5, NULL, CAST('{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799999580000,"writer":"c0ffee0000000007"}
{"rental":"dead_in_an_undo"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31855e760c0ffee00000000071', 6, NULL, CAST('{"kind":"ended","of":5,"status":"succeeded","returned":true,"at":1799999580000,"writer":"c0ffee0000000007"}
"charge-1"' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31855e760c0ffee00000000071', 7, NULL, CAST('{"message_id":"m4","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Cancelled","at":1799999580000,"writer":"c0ffee0000000007"}
{"rental":"dead_in_an_undo"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31855e760c0ffee00000000071', 8, NULL, CAST('{"kind":"ended","of":7,"status":"failed","error":["SagaRejected","cancelled"],"proof":"declined","at":1799999580000,"writer":"c0ffee0000000007"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31855e760c0ffee00000000071', 9, NULL, CAST('{"message_id":"m4","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799999580000,"writer":"c0ffee0000000007"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31855e760c0ffee00000000071', 10, NULL, CAST('{"kind":"ended","of":9,"status":"succeeded","at":1799999580000,"writer":"c0ffee0000000007"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31855e760c0ffee00000000071', 11, NULL, CAST('{"kind":"undo_started","of":5,"service":"payments","at":1799999580000,"writer":"c0ffee0000000007"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31854fd00c0ffee00000000081', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999520000,"writer":"c0ffee0000000008"}
[{"rental":"dead_in_a_hook","price":"19.90","announcements":0,"remind_after":[]},	[["announcements","price","remind_after"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31854fd00c0ffee00000000081', 2, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999520000,"writer":"c0ffee0000000008"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31854fd00c0ffee00000000081', 3, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Returned","at":1799999520000,"writer":"c0ffee0000000008"}
{"rental":"dead_in_a_hook"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31854fd00c0ffee00000000081', 4, NULL, CAST('{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799999520000,"writer":"c0ffee0000000008"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a31854fd00c0ffee00000000081', 5, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_completed","at":1799999520000,"writer":"c0ffee0000000008"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185412a0c0ffee00000000091', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999460000,"writer":"c0ffee0000000009"}
[{"rental":"dead_in_a_send","price":"19.90","announcements":2,"remind_after":[]},	[["price","remind_after"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185412a0c0ffee00000000091', 2, NULL, CAST('{"kind":"published","name":"Announced","metadata":{"number":1},"trace":"trace-1","at":1799999460000,"writer":"c0ffee0000000009"}
{"rental":"dead_in_a_send","number":1}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185412a0c0ffee00000000091', 3, NULL, CAST('{"kind":"published","name":"Announced","metadata":{"number":2},"trace":"trace-1","at":1799999460000,"writer":"c0ffee0000000009"}
{"rental":"dead_in_a_send","number":2}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3185412a0c0ffee00000000091', 4, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999460000,"writer":"c0ffee0000000009"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318532840c0ffee000000000a1', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999400000,"writer":"c0ffee000000000a"}
[{"rental":"hook_failing","price":"19.90","announcements":0,"remind_after":[]},	[["announcements","price","remind_after"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318532840c0ffee000000000a1', 2, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999400000,"writer":"c0ffee000000000a"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318532840c0ffee000000000a1', 3, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Cancelled","at":1799999400000,"writer":"c0ffee000000000a"}
{"rental":"hook_failing"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318532840c0ffee000000000a1', 4, NULL, CAST('{"kind":"ended","of":3,"status":"failed","error":["SagaRejected","cancelled"],"proof":"declined","at":1799999400000,"writer":"c0ffee000000000a"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318532840c0ffee000000000a1', 5, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799999400000,"writer":"c0ffee000000000a"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318532840c0ffee000000000a1', 6, NULL, CAST('{"kind":"setback","of":5,"error":["TransientError","down"],"at":1799999400000,"writer":"c0ffee000000000a"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318532840c0ffee000000000a1', 7, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_compensated","at":1799999400000,"writer":"c0ffee000000000a"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318532840c0ffee000000000a1', 8, NULL, CAST('{"kind":"ended","of":7,"status":"succeeded","at":1799999400000,"writer":"c0ffee000000000a"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318523de0c0ffee000000000b1', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999340000,"writer":"c0ffee000000000b"}
[{"rental":"hook_set_aside","price":"19.90","announcements":0,"remind_after":[]},	[["announcements","price","remind_after"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318523de0c0ffee000000000b1', 2, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999340000,"writer":"c0ffee000000000b"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318523de0c0ffee000000000b1', 3, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Returned","at":1799999340000,"writer":"c0ffee000000000b"}
{"rental":"hook_set_aside"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318523de0c0ffee000000000b1', 4, NULL, CAST('{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799999340000,"writer":"c0ffee000000000b"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318523de0c0ffee000000000b1', 5, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_completed","at":1799999340000,"writer":"c0ffee000000000b"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318523de0c0ffee000000000b1', 6, NULL, CAST('{"kind":"setback","of":5,"error":["TransientError","down"],"at":1799999340000,"writer":"c0ffee000000000b"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318523de0c0ffee000000000b1', 7, NULL, CAST('{"kind":"act","name":"accept","by":"on-call","note":"ticket 7","of":5,"at":1799999340000,"writer":"c0ffee000000000b"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318523de0c0ffee000000000b1', 8, NULL, CAST('{"kind":"ended","of":5,"status":"set_aside","at":1799999340000,"writer":"c0ffee000000000b"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318515380c0ffee000000000c1', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999280000,"writer":"c0ffee000000000c"}
[{"rental":"steps_changed","price":"19.90","announcements":0,"remind_after":[]},	[["announcements","price","remind_after"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318515380c0ffee000000000c1', 2, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999280000,"writer":"c0ffee000000000c"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318515380c0ffee000000000c1', 3, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Prepared","at":1799999280000,"writer":"c0ffee000000000c"}
{"rental":"steps_changed"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318515380c0ffee000000000c1', 4, NULL, CAST('{"parent":3,"call":1,"kind":"started","name":"Fit","undo":"any","at":1799999280000,"writer":"c0ffee000000000c"}
{"part":"roof box"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318515380c0ffee000000000c1', 5, NULL, CAST('{"kind":"ended","of":4,"status":"succeeded","returned":true,"at":1799999280000,"writer":"c0ffee000000000c"}
"fitted roof box"' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318515380c0ffee000000000c1', 6, NULL, CAST('{"parent":3,"call":2,"member":0,"size":2,"limit":1,"kind":"started","name":"Fit","undo":"any","at":1799999280000,"writer":"c0ffee000000000c"}
{"part":"chains"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318515380c0ffee000000000c1', 7, NULL, CAST('{"kind":"ended","of":6,"status":"succeeded","returned":true,"at":1799999280000,"writer":"c0ffee000000000c"}
"fitted chains"' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318515380c0ffee000000000c1', 8, NULL, CAST('{"parent":3,"call":2,"member":1,"size":2,"limit":1,"kind":"started","name":"Fit","undo":"any","at":1799999280000,"writer":"c0ffee000000000c"}
{"part":"seat"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318515380c0ffee000000000c1', 9, NULL, CAST('{"kind":"setback","of":8,"error":["TransientError","down"],"at":1799999280000,"writer":"c0ffee000000000c"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318515380c0ffee000000000c1', 10, NULL, CAST('{"kind":"setback","of":3,"error":["TransientError","down"],"at":1799999280000,"writer":"c0ffee000000000c"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318515380c0ffee000000000c1', 11, NULL, CAST('{"kind":"resumed","of":3,"at":1799999290000,"writer":"c0ffee000000000c"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318515380c0ffee000000000c1', 12, NULL, CAST('{"kind":"setback","of":3,"error":["StepsChanged","The handler returned without asking for steps that it ran before"],"at":1799999290000,"writer":"c0ffee000000000c"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318506920c0ffee000000000d1', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999220000,"writer":"c0ffee000000000d"}
[{"rental":"step_rejected","price":"19.90","announcements":0,"remind_after":[]},	[["announcements","price","remind_after"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318506920c0ffee000000000d1', 2, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999220000,"writer":"c0ffee000000000d"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318506920c0ffee000000000d1', 3, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Prepared","at":1799999220000,"writer":"c0ffee000000000d"}
{"rental":"step_rejected"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318506920c0ffee000000000d1', 4, NULL, CAST('{"parent":3,"call":1,"kind":"started","name":"Fit","undo":"any","at":1799999220000,"writer":"c0ffee000000000d"}
{"part":"roof box"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318506920c0ffee000000000d1', 5, NULL, CAST('{"kind":"ended","of":4,"status":"succeeded","returned":true,"at":1799999220000,"writer":"c0ffee000000000d"}
"fitted roof box"' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318506920c0ffee000000000d1', 6, NULL, CAST('{"parent":3,"call":2,"member":0,"size":2,"limit":1,"kind":"started","name":"Fit","undo":"any","at":1799999220000,"writer":"c0ffee000000000d"}
{"part":"chains"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318506920c0ffee000000000d1', 7, NULL, CAST('{"kind":"ended","of":6,"status":"succeeded","returned":true,"at":1799999220000,"writer":"c0ffee000000000d"}
"fitted chains"' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318506920c0ffee000000000d1', 8, NULL, CAST('{"parent":3,"call":2,"member":1,"size":2,"limit":1,"kind":"started","name":"Fit","undo":"any","at":1799999220000,"writer":"c0ffee000000000d"}
{"part":"seat"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318506920c0ffee000000000d1', 9, NULL, CAST('{"kind":"ended","of":8,"status":"failed","error":["SagaRejected","no seat"],"proof":"declined","rejects":true,"at":1799999220000,"writer":"c0ffee000000000d"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318506920c0ffee000000000d1', 10, NULL, CAST('{"kind":"ended","of":3,"status":"failed","error":["StepFailed","Fit failed: SagaRejected: no seat"],"at":1799999220000,"writer":"c0ffee000000000d"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318506920c0ffee000000000d1', 11, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799999220000,"writer":"c0ffee000000000d"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318506920c0ffee000000000d1', 12, NULL, CAST('{"kind":"ended","of":11,"status":"succeeded","at":1799999220000,"writer":"c0ffee000000000d"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318506920c0ffee000000000d1', 13, NULL, CAST('{"kind":"undo_started","of":8,"at":1799999220000,"writer":"c0ffee000000000d"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318506920c0ffee000000000d1', 14, NULL, CAST('{"kind":"undo_returned","of":8,"compensation":"compensated","at":1799999220000,"writer":"c0ffee000000000d"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318506920c0ffee000000000d1', 15, NULL, CAST('{"kind":"undo_started","of":6,"at":1799999220000,"writer":"c0ffee000000000d"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318506920c0ffee000000000d1', 16, NULL, CAST('{"kind":"undo_returned","of":6,"compensation":"compensated","at":1799999220000,"writer":"c0ffee000000000d"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318506920c0ffee000000000d1', 17, NULL, CAST('{"kind":"undo_started","of":4,"at":1799999220000,"writer":"c0ffee000000000d"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318506920c0ffee000000000d1', 18, NULL, CAST('{"kind":"undo_returned","of":4,"compensation":"compensated","at":1799999220000,"writer":"c0ffee000000000d"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318506920c0ffee000000000d1', 19, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_compensated","at":1799999220000,"writer":"c0ffee000000000d"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318506920c0ffee000000000d1', 20, NULL, CAST('{"kind":"ended","of":19,"status":"succeeded","at":1799999220000,"writer":"c0ffee000000000d"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184f7ec0c0ffee000000000e1', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999160000,"writer":"c0ffee000000000e"}
[{"rental":"no_effect","price":"19.90","announcements":0,"remind_after":[]},	[["announcements","price","remind_after"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184f7ec0c0ffee000000000e1', 2, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999160000,"writer":"c0ffee000000000e"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184f7ec0c0ffee000000000e1', 3, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799999160000,"writer":"c0ffee000000000e"}
{"rental":"no_effect"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184f7ec0c0ffee000000000e1', 4, NULL, CAST('{"kind":"ended","of":3,"status":"failed","error":["Declined","no funds"],"proof":"no_effect","at":1799999160000,"writer":"c0ffee000000000e"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184f7ec0c0ffee000000000e1', 5, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799999160000,"writer":"c0ffee000000000e"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184f7ec0c0ffee000000000e1', 6, NULL, CAST('{"kind":"ended","of":5,"status":"succeeded","at":1799999160000,"writer":"c0ffee000000000e"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184f7ec0c0ffee000000000e1', 7, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_compensated","at":1799999160000,"writer":"c0ffee000000000e"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184f7ec0c0ffee000000000e1', 8, NULL, CAST('{"kind":"ended","of":7,"status":"succeeded","at":1799999160000,"writer":"c0ffee000000000e"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184e9460c0ffee000000000f1', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999100000,"writer":"c0ffee000000000f"}
[{"rental":"result_unknown","price":"19.90","announcements":0,"remind_after":[]},	[["announcements","price","remind_after"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184e9460c0ffee000000000f1', 2, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999100000,"writer":"c0ffee000000000f"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184e9460c0ffee000000000f1', 3, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Insured","undo":"needs_result","at":1799999100000,"writer":"c0ffee000000000f"}
{"rental":"result_unknown"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184e9460c0ffee000000000f1', 4, NULL, CAST('{"kind":"ended","of":3,"status":"failed","error":["ValueError","garbled answer"],"at":1799999100000,"writer":"c0ffee000000000f"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184e9460c0ffee000000000f1', 5, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799999100000,"writer":"c0ffee000000000f"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184e9460c0ffee000000000f1', 6, NULL, CAST('{"kind":"ended","of":5,"status":"succeeded","at":1799999100000,"writer":"c0ffee000000000f"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184e9460c0ffee000000000f1', 7, NULL, CAST('{"kind":"undo_decided","of":3,"reason":"result_unknown","error":["ResultUnknown","cancel_policy requires a result, and the handler did not return one"],"compensation":"manual_resolution_required","at":1799999100000,"writer":"c0ffee000000000f"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184daa00c0ffee00000000101', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999040000,"writer":"c0ffee0000000010"}
[{"rental":"with_a_person","price":"19.90","announcements":0,"remind_after":[]},	[["announcements","price","remind_after"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184daa00c0ffee00000000101', 2, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999040000,"writer":"c0ffee0000000010"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184daa00c0ffee00000000101', 3, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799999040000,"writer":"c0ffee0000000010"}
{"rental":"with_a_person"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184daa00c0ffee00000000101', 4, NULL, CAST('{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799999040000,"writer":"c0ffee0000000010"}
"charge-1"' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184daa00c0ffee00000000101', 5, NULL, CAST('{"kind":"act","name":"reject","by":"on-call","note":"ticket 7","detail":"fraud","at":1799999040000,"writer":"c0ffee0000000010"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184daa00c0ffee00000000101', 6, NULL, CAST('{"kind":"hook","name":"on_rejected","at":1799999040000,"writer":"c0ffee0000000010"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184daa00c0ffee00000000101', 7, NULL, CAST('{"kind":"ended","of":6,"status":"succeeded","at":1799999040000,"writer":"c0ffee0000000010"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184daa00c0ffee00000000101', 8, NULL, CAST('{"kind":"undo_started","of":3,"service":"payments","at":1799999040000,"writer":"c0ffee0000000010"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184daa00c0ffee00000000101', 9, NULL, CAST('{"kind":"undo_failed","of":3,"error":["CompensationRejected","the card is closed"],"compensation":"compensation_rejected","reason":"undo_rejected","at":1799999040000,"writer":"c0ffee0000000010"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184cbfa0c0ffee00000000111', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799998980000,"writer":"c0ffee0000000011"}
[{"rental":"reopened","price":"19.90","announcements":0,"remind_after":[]},	[["announcements","price","remind_after"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184cbfa0c0ffee00000000111', 2, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799998980000,"writer":"c0ffee0000000011"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184cbfa0c0ffee00000000111', 3, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799998980000,"writer":"c0ffee0000000011"}
{"rental":"reopened"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184cbfa0c0ffee00000000111', 4, NULL, CAST('{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799998980000,"writer":"c0ffee0000000011"}
"charge-1"' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184cbfa0c0ffee00000000111', 5, NULL, CAST('{"kind":"act","name":"reject","by":"on-call","note":"ticket 7","detail":"fraud","at":1799998980000,"writer":"c0ffee0000000011"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184cbfa0c0ffee00000000111', 6, NULL, CAST('{"kind":"hook","name":"on_rejected","at":1799998980000,"writer":"c0ffee0000000011"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184cbfa0c0ffee00000000111', 7, NULL, CAST('{"kind":"ended","of":6,"status":"succeeded","at":1799998980000,"writer":"c0ffee0000000011"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184cbfa0c0ffee00000000111', 8, NULL, CAST('{"kind":"undo_started","of":3,"service":"payments","at":1799998980000,"writer":"c0ffee0000000011"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184cbfa0c0ffee00000000111', 9, NULL, CAST('{"kind":"undo_failed","of":3,"error":["CompensationRejected","the card is closed"],"compensation":"compensation_rejected","reason":"undo_rejected","at":1799998980000,"writer":"c0ffee0000000011"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184cbfa0c0ffee00000000111', 10, NULL, CAST('{"kind":"act","name":"retry","by":"on-call","note":"ticket 7","at":1799998980000,"writer":"c0ffee0000000011"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184cbfa0c0ffee00000000111', 11, NULL, CAST('{"kind":"undo_reopened","of":3,"at":1799998980000,"writer":"c0ffee0000000011"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184cbfa0c0ffee00000000111', 12, NULL, CAST('{"kind":"undo_started","of":3,"service":"payments","at":1799998980000,"writer":"c0ffee0000000011"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184cbfa0c0ffee00000000111', 13, NULL, CAST('{"kind":"undo_failed","of":3,"error":["TransientError","down"],"due":1799998981000,"at":1799998980000,"writer":"c0ffee0000000011"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184bd540c0ffee00000000121', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799998920000,"writer":"c0ffee0000000012"}
[{"rental":"settled_by_hand","price":"19.90","announcements":0,"remind_after":[]},	[["announcements","price","remind_after"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184bd540c0ffee00000000121', 2, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799998920000,"writer":"c0ffee0000000012"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184bd540c0ffee00000000121', 3, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799998920000,"writer":"c0ffee0000000012"}
{"rental":"settled_by_hand"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184bd540c0ffee00000000121', 4, NULL, CAST('{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799998920000,"writer":"c0ffee0000000012"}
"charge-1"' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184bd540c0ffee00000000121', 5, NULL, CAST('{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Insured","undo":"needs_result","at":1799998920000,"writer":"c0ffee0000000012"}
{"rental":"settled_by_hand"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184bd540c0ffee00000000121', 6, NULL, CAST('{"kind":"ended","of":5,"status":"succeeded","returned":true,"at":1799998920000,"writer":"c0ffee0000000012"}
42' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184bd540c0ffee00000000121', 7, NULL, CAST('{"message_id":"m4","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Cancelled","at":1799998920000,"writer":"c0ffee0000000012"}
{"rental":"settled_by_hand"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184bd540c0ffee00000000121', 8, NULL, CAST('{"kind":"ended","of":7,"status":"failed","error":["SagaRejected","cancelled"],"proof":"declined","at":1799998920000,"writer":"c0ffee0000000012"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184bd540c0ffee00000000121', 9, NULL, CAST('{"message_id":"m4","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799998920000,"writer":"c0ffee0000000012"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184bd540c0ffee00000000121', 10, NULL, CAST('{"kind":"ended","of":9,"status":"succeeded","at":1799998920000,"writer":"c0ffee0000000012"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184bd540c0ffee00000000121', 11, NULL, CAST('{"kind":"undo_started","of":5,"at":1799998920000,"writer":"c0ffee0000000012"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184bd540c0ffee00000000121', 12, NULL, CAST('{"kind":"undo_failed","of":5,"error":["CompensationRejected","too late"],"compensation":"compensation_rejected","reason":"undo_rejected","at":1799998920000,"writer":"c0ffee0000000012"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184bd540c0ffee00000000121', 13, NULL, CAST('{"kind":"undo_started","of":3,"service":"payments","at":1799998920000,"writer":"c0ffee0000000012"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184bd540c0ffee00000000121', 14, NULL, CAST('{"kind":"undo_failed","of":3,"error":["CompensationRejected","too late"],"compensation":"compensation_rejected","reason":"undo_rejected","at":1799998920000,"writer":"c0ffee0000000012"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184bd540c0ffee00000000121', 15, NULL, CAST('{"kind":"act","name":"resolve","by":"on-call","note":"ticket 7","of":3,"at":1799998920000,"writer":"c0ffee0000000012"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184bd540c0ffee00000000121', 16, NULL, CAST('{"kind":"undo_decided","of":3,"compensation":"compensated","at":1799998920000,"writer":"c0ffee0000000012"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184bd540c0ffee00000000121', 17, NULL, CAST('{"kind":"act","name":"accept","by":"on-call","note":"ticket 7","of":5,"at":1799998920000,"writer":"c0ffee0000000012"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184bd540c0ffee00000000121', 18, NULL, CAST('{"kind":"undo_decided","of":5,"compensation":"accepted_residual_effect","at":1799998920000,"writer":"c0ffee0000000012"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184bd540c0ffee00000000121', 19, NULL, CAST('{"message_id":"m4","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_compensated","at":1799998920000,"writer":"c0ffee0000000012"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184bd540c0ffee00000000121', 20, NULL, CAST('{"kind":"ended","of":19,"status":"succeeded","at":1799998920000,"writer":"c0ffee0000000012"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184aeae0c0ffee00000000131', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799998860000,"writer":"c0ffee0000000013"}
[{"rental":"awaiting","price":"19.90","announcements":0,"remind_after":[]},	[["announcements","price","remind_after"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184aeae0c0ffee00000000131', 2, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799998860000,"writer":"c0ffee0000000013"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184aeae0c0ffee00000000131', 3, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Deposited","undo":"any","at":1799998860000,"writer":"c0ffee0000000013"}
{"rental":"awaiting","deposit":"d1"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184aeae0c0ffee00000000131', 4, NULL, CAST('{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799998860000,"writer":"c0ffee0000000013"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184aeae0c0ffee00000000131', 5, NULL, CAST('{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Cancelled","at":1799998860000,"writer":"c0ffee0000000013"}
{"rental":"awaiting"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184aeae0c0ffee00000000131', 6, NULL, CAST('{"kind":"ended","of":5,"status":"failed","error":["SagaRejected","cancelled"],"proof":"declined","at":1799998860000,"writer":"c0ffee0000000013"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184aeae0c0ffee00000000131', 7, NULL, CAST('{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799998860000,"writer":"c0ffee0000000013"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184aeae0c0ffee00000000131', 8, NULL, CAST('{"kind":"ended","of":7,"status":"succeeded","at":1799998860000,"writer":"c0ffee0000000013"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184aeae0c0ffee00000000131', 9, NULL, CAST('{"kind":"undo_started","of":3,"at":1799998860000,"writer":"c0ffee0000000013"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184aeae0c0ffee00000000131', 10, NULL, CAST('{"kind":"undo_returned","of":3,"due":1800603660000,"at":1799998860000,"writer":"c0ffee0000000013"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184a0080c0ffee00000000141', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799998800000,"writer":"c0ffee0000000014"}
[{"rental":"confirmed","price":"19.90","announcements":0,"remind_after":[]},	[["announcements","price","remind_after"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184a0080c0ffee00000000141', 2, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799998800000,"writer":"c0ffee0000000014"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184a0080c0ffee00000000141', 3, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Deposited","undo":"any","at":1799998800000,"writer":"c0ffee0000000014"}
{"rental":"confirmed","deposit":"d1"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184a0080c0ffee00000000141', 4, NULL, CAST('{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799998800000,"writer":"c0ffee0000000014"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184a0080c0ffee00000000141', 5, NULL, CAST('{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Cancelled","at":1799998800000,"writer":"c0ffee0000000014"}
{"rental":"confirmed"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184a0080c0ffee00000000141', 6, NULL, CAST('{"kind":"ended","of":5,"status":"failed","error":["SagaRejected","cancelled"],"proof":"declined","at":1799998800000,"writer":"c0ffee0000000014"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184a0080c0ffee00000000141', 7, NULL, CAST('{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799998800000,"writer":"c0ffee0000000014"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184a0080c0ffee00000000141', 8, NULL, CAST('{"kind":"ended","of":7,"status":"succeeded","at":1799998800000,"writer":"c0ffee0000000014"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184a0080c0ffee00000000141', 9, NULL, CAST('{"kind":"undo_started","of":3,"at":1799998800000,"writer":"c0ffee0000000014"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184a0080c0ffee00000000141', 10, NULL, CAST('{"kind":"undo_returned","of":3,"due":1800603600000,"at":1799998800000,"writer":"c0ffee0000000014"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184a0080c0ffee00000000141', 11, NULL, CAST('{"message_id":"m4","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"received","key":"590490746d4a81d272e53c97","name":"DepositRepaid","at":1799998800000,"writer":"c0ffee0000000014"}
{"rental":"confirmed","deposit":"another"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184a0080c0ffee00000000141', 12, NULL, CAST('{"kind":"ended","of":11,"status":"unmatched","at":1799998800000,"writer":"c0ffee0000000014"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184a0080c0ffee00000000141', 13, NULL, CAST('{"message_id":"m5","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"received","key":"2254cc922d6e84abe21da0ef","name":"DepositRepaid","at":1799998800000,"writer":"c0ffee0000000014"}
{"rental":"confirmed","deposit":"d1"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184a0080c0ffee00000000141', 14, NULL, CAST('{"kind":"undo_decided","of":3,"compensation":"compensated","at":1799998800000,"writer":"c0ffee0000000014"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184a0080c0ffee00000000141', 15, NULL, CAST('{"kind":"ended","of":13,"status":"matched","at":1799998800000,"writer":"c0ffee0000000014"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184a0080c0ffee00000000141', 16, NULL, CAST('{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_compensated","at":1799998800000,"writer":"c0ffee0000000014"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184a0080c0ffee00000000141', 17, NULL, CAST('{"kind":"ended","of":16,"status":"succeeded","at":1799998800000,"writer":"c0ffee0000000014"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318491620c0ffee00000000151', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799998740000,"writer":"c0ffee0000000015"}
[{"rental":"refused","price":"19.90","announcements":0,"remind_after":[]},	[["announcements","price","remind_after"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318491620c0ffee00000000151', 2, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799998740000,"writer":"c0ffee0000000015"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318491620c0ffee00000000151', 3, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Deposited","undo":"any","at":1799998740000,"writer":"c0ffee0000000015"}
{"rental":"refused","deposit":"d1"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318491620c0ffee00000000151', 4, NULL, CAST('{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799998740000,"writer":"c0ffee0000000015"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318491620c0ffee00000000151', 5, NULL, CAST('{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Cancelled","at":1799998740000,"writer":"c0ffee0000000015"}
{"rental":"refused"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318491620c0ffee00000000151', 6, NULL, CAST('{"kind":"ended","of":5,"status":"failed","error":["SagaRejected","cancelled"],"proof":"declined","at":1799998740000,"writer":"c0ffee0000000015"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318491620c0ffee00000000151', 7, NULL, CAST('{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799998740000,"writer":"c0ffee0000000015"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318491620c0ffee00000000151', 8, NULL, CAST('{"kind":"ended","of":7,"status":"succeeded","at":1799998740000,"writer":"c0ffee0000000015"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318491620c0ffee00000000151', 9, NULL, CAST('{"kind":"undo_started","of":3,"at":1799998740000,"writer":"c0ffee0000000015"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318491620c0ffee00000000151', 10, NULL, CAST('{"kind":"undo_returned","of":3,"due":1800603540000,"at":1799998740000,"writer":"c0ffee0000000015"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318491620c0ffee00000000151', 11, NULL, CAST('{"message_id":"m4","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"received","key":"5d3521e80b446c35f3890f33","name":"DepositKept","at":1799998740000,"writer":"c0ffee0000000015"}
{"rental":"refused","deposit":"d1"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318491620c0ffee00000000151', 12, NULL, CAST('{"kind":"undo_decided","of":3,"compensation":"compensation_rejected","reason":"undo_rejected","error":["CompensationRejected","DepositKept says that the undo failed"],"at":1799998740000,"writer":"c0ffee0000000015"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318491620c0ffee00000000151', 13, NULL, CAST('{"kind":"ended","of":11,"status":"matched","at":1799998740000,"writer":"c0ffee0000000015"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318482bc0c0ffee00000000161', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799998680000,"writer":"c0ffee0000000016"}
[{"rental":"late","price":"19.90","announcements":0,"remind_after":[]},	[["announcements","price","remind_after"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318482bc0c0ffee00000000161', 2, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799998680000,"writer":"c0ffee0000000016"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318482bc0c0ffee00000000161', 3, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Cancelled","at":1799998680000,"writer":"c0ffee0000000016"}
{"rental":"late"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318482bc0c0ffee00000000161', 4, NULL, CAST('{"kind":"ended","of":3,"status":"failed","error":["SagaRejected","cancelled"],"proof":"declined","at":1799998680000,"writer":"c0ffee0000000016"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318482bc0c0ffee00000000161', 5, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799998680000,"writer":"c0ffee0000000016"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318482bc0c0ffee00000000161', 6, NULL, CAST('{"kind":"ended","of":5,"status":"succeeded","at":1799998680000,"writer":"c0ffee0000000016"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318482bc0c0ffee00000000161', 7, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_compensated","at":1799998680000,"writer":"c0ffee0000000016"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318482bc0c0ffee00000000161', 8, NULL, CAST('{"kind":"ended","of":7,"status":"succeeded","at":1799998680000,"writer":"c0ffee0000000016"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318482bc0c0ffee00000000161', 9, NULL, CAST('{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"received","key":"ba5d073d9aa77c2809d029d6","name":"Charged","undo":"any","at":1799998680000,"writer":"c0ffee0000000016"}
{"rental":"late"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318482bc0c0ffee00000000161', 10, NULL, CAST('{"kind":"ended","of":9,"status":"ignored","late":"ask","at":1799998680000,"writer":"c0ffee0000000016"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318482bc0c0ffee00000000161', 11, NULL, CAST('{"message_id":"m4","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"received","key":"6a576b769e00725b82a18d4b","name":"Tipped","undo":"any","at":1799998680000,"writer":"c0ffee0000000016"}
{"rental":"late"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318482bc0c0ffee00000000161', 12, NULL, CAST('{"kind":"ended","of":11,"status":"ignored","late":"undo","at":1799998680000,"writer":"c0ffee0000000016"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318482bc0c0ffee00000000161', 13, NULL, CAST('{"kind":"undo_started","of":11,"at":1799998680000,"writer":"c0ffee0000000016"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318482bc0c0ffee00000000161', 14, NULL, CAST('{"kind":"undo_failed","of":11,"error":["TransientError","down"],"due":1799998681000,"at":1799998680000,"writer":"c0ffee0000000016"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318474160c0ffee00000000171', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799998620000,"writer":"c0ffee0000000017"}
[{"rental":"doubted","price":"19.90","announcements":0,"remind_after":[]},	[["announcements","price","remind_after"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318474160c0ffee00000000171', 2, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799998620000,"writer":"c0ffee0000000017"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318474160c0ffee00000000171', 3, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799998620000,"writer":"c0ffee0000000017"}
{"rental":"doubted"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318474160c0ffee00000000171', 4, NULL, CAST('{"kind":"act","name":"reject","detail":"gave up","at":1799998660000,"writer":"c0ffee0000000018"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318474160c0ffee00000000171', 5, NULL, CAST('{"kind":"ended","of":3,"status":"interrupted","error":["Interrupted","The attempt was cut short by a crash, a cancellation or a store fault"],"at":1799998660000,"writer":"c0ffee0000000018"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318474160c0ffee00000000171', 6, NULL, CAST('{"kind":"hook","name":"on_rejected","at":1799998660000,"writer":"c0ffee0000000018"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318474160c0ffee00000000171', 7, NULL, CAST('{"kind":"ended","of":6,"status":"succeeded","at":1799998660000,"writer":"c0ffee0000000018"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318474160c0ffee00000000171', 8, NULL, CAST('{"kind":"undo_started","of":3,"service":"payments","at":1799998660000,"writer":"c0ffee0000000018"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318474160c0ffee00000000171', 9, NULL, CAST('{"kind":"undo_returned","of":3,"compensation":"compensated","at":1799998660000,"writer":"c0ffee0000000018"}
"refund-1"' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318474160c0ffee00000000171', 10, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_compensated","at":1799998660000,"writer":"c0ffee0000000018"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318474160c0ffee00000000171', 11, NULL, CAST('{"kind":"ended","of":10,"status":"succeeded","at":1799998660000,"writer":"c0ffee0000000018"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318474160c0ffee00000000171', 12, NULL, CAST('{"kind":"doubted","of":3,"at":1799998660000,"writer":"c0ffee0000000017"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318474160c0ffee00000000171', 13, NULL, CAST('{"kind":"undo_started","of":3,"service":"payments","at":1799998660000,"writer":"c0ffee0000000017"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318474160c0ffee00000000171', 14, NULL, CAST('{"kind":"undo_failed","of":3,"error":["TransientError","down"],"due":1799998661000,"at":1799998660000,"writer":"c0ffee0000000017"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318465700c0ffee00000000191', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799998560000,"writer":"c0ffee0000000019"}
[{"rental":"unreadable","price":"19.90","announcements":0,"remind_after":[]},	[["announcements","price","remind_after"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318465700c0ffee00000000191', 2, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799998560000,"writer":"c0ffee0000000019"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318465700c0ffee00000000191', 3, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799998560000,"writer":"c0ffee0000000019"}
{"rental":"unreadable"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a318465700c0ffee00000000191', 4, NULL, CAST('{"kind":"setback","of":3,"error":["TransientError","down"],"at":1799998560000,"writer":"c0ffee0000000019"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184397e0c0ffee000000001d1', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799998380000,"writer":"c0ffee000000001d"}
[{"rental":"half_purged","price":"19.90","announcements":0,"remind_after":[]},	[["announcements","price","remind_after"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184397e0c0ffee000000001d1', 2, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799998380000,"writer":"c0ffee000000001d"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184397e0c0ffee000000001d1', 3, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Returned","at":1799998380000,"writer":"c0ffee000000001d"}
{"rental":"half_purged"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184397e0c0ffee000000001d1', 4, NULL, CAST('{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799998380000,"writer":"c0ffee000000001d"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184397e0c0ffee000000001d1', 5, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_completed","at":1799998380000,"writer":"c0ffee000000001d"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3184397e0c0ffee000000001d1', 6, NULL, CAST('{"kind":"ended","of":5,"status":"succeeded","at":1799998380000,"writer":"c0ffee000000001d"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3182820a0c0ffee000000001e1', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799996580000,"writer":"c0ffee000000001e"}
[{"rental":"handler_stuck","price":"19.90","announcements":0,"remind_after":[]},	[["announcements","price","remind_after"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3182820a0c0ffee000000001e1', 2, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799996580000,"writer":"c0ffee000000001e"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3182820a0c0ffee000000001e1', 3, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799996580000,"writer":"c0ffee000000001e"}
{"rental":"handler_stuck"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3182820a0c0ffee000000001e1', 4, NULL, CAST('{"kind":"setback","of":3,"error":["Closed","closed"],"at":1799996580000,"writer":"c0ffee000000001e"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3182820a0c0ffee000000001e1', 5, NULL, CAST('{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"received","key":"b1c5a64678134bb9c0f7f766","name":"Noted","at":1799996580000,"writer":"c0ffee000000001e"}
{"rental":"handler_stuck"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3182820a0c0ffee000000001e1', 6, NULL, CAST('{"kind":"resumed","of":3,"at":1799996580000,"writer":"c0ffee000000001e"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3182820a0c0ffee000000001e1', 7, NULL, CAST('{"kind":"setback","of":3,"error":["Closed","closed"],"at":1799996580000,"writer":"c0ffee000000001e"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3182820a0c0ffee000000001e1', 8, NULL, CAST('{"kind":"resumed","of":3,"at":1799996880000,"writer":"c0ffee000000001e"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3182820a0c0ffee000000001e1', 9, NULL, CAST('{"kind":"setback","of":3,"error":["Closed","closed"],"at":1799996880000,"writer":"c0ffee000000001e"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3182820a0c0ffee000000001e1', 10, NULL, CAST('{"kind":"resumed","of":3,"at":1799997180000,"writer":"c0ffee000000001e"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3182820a0c0ffee000000001e1', 11, NULL, CAST('{"kind":"setback","of":3,"error":["Closed","closed"],"at":1799997180000,"writer":"c0ffee000000001e"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3182820a0c0ffee000000001e1', 12, NULL, CAST('{"kind":"resumed","of":3,"at":1799997480000,"writer":"c0ffee000000001e"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3182820a0c0ffee000000001e1', 13, NULL, CAST('{"kind":"setback","of":3,"error":["Closed","closed"],"at":1799997480000,"writer":"c0ffee000000001e"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3180ca960c0ffee000000001f1', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799994780000,"writer":"c0ffee000000001f"}
[{"rental":"hook_stuck","price":"19.90","announcements":0,"remind_after":[]},	[["announcements","price","remind_after"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3180ca960c0ffee000000001f1', 2, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799994780000,"writer":"c0ffee000000001f"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3180ca960c0ffee000000001f1', 3, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Returned","at":1799994780000,"writer":"c0ffee000000001f"}
{"rental":"hook_stuck"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3180ca960c0ffee000000001f1', 4, NULL, CAST('{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799994780000,"writer":"c0ffee000000001f"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3180ca960c0ffee000000001f1', 5, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_completed","at":1799994780000,"writer":"c0ffee000000001f"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3180ca960c0ffee000000001f1', 6, NULL, CAST('{"kind":"setback","of":5,"error":["ValueError","no such template"],"at":1799994780000,"writer":"c0ffee000000001f"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3180ca960c0ffee000000001f1', 7, NULL, CAST('{"kind":"setback","of":5,"error":["ValueError","no such template"],"at":1799995020000,"writer":"c0ffee000000001f"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3180ca960c0ffee000000001f1', 8, NULL, CAST('{"kind":"setback","of":5,"error":["ValueError","no such template"],"at":1799995260000,"writer":"c0ffee000000001f"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3180ca960c0ffee000000001f1', 9, NULL, CAST('{"kind":"setback","of":5,"error":["ValueError","no such template"],"at":1799995500000,"writer":"c0ffee000000001f"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a3180ca960c0ffee000000001f1', 10, NULL, CAST('{"kind":"setback","of":5,"error":["ValueError","no such template"],"at":1799995740000,"writer":"c0ffee000000001f"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317f13220c0ffee00000000201', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799992980000,"writer":"c0ffee0000000020"}
[{"rental":"outbox_stuck","price":"19.90","announcements":4,"remind_after":[]},	[["price","remind_after"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317f13220c0ffee00000000201', 2, NULL, CAST('{"kind":"published","name":"Announced","metadata":{"number":1},"trace":"trace-1","at":1799992980000,"writer":"c0ffee0000000020"}
{"rental":"outbox_stuck","number":1}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317f13220c0ffee00000000201', 3, NULL, CAST('{"kind":"published","name":"Announced","metadata":{"number":2},"trace":"trace-1","at":1799992980000,"writer":"c0ffee0000000020"}
{"rental":"outbox_stuck","number":2}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317f13220c0ffee00000000201', 4, NULL, CAST('{"kind":"published","name":"Announced","metadata":{"number":3},"trace":"trace-1","at":1799992980000,"writer":"c0ffee0000000020"}
{"rental":"outbox_stuck","number":3}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317f13220c0ffee00000000201', 5, NULL, CAST('{"kind":"published","name":"Announced","metadata":{"number":4},"trace":"trace-1","at":1799992980000,"writer":"c0ffee0000000020"}
{"rental":"outbox_stuck","number":4}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317f13220c0ffee00000000201', 6, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799992980000,"writer":"c0ffee0000000020"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317f13220c0ffee00000000201', 7, NULL, CAST('{"kind":"act","name":"accept","by":"on-call","note":"ticket 7","of":4,"at":1799993940000,"writer":"c0ffee0000000020"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317f13220c0ffee00000000201', 8, NULL, CAST('{"kind":"ended","of":4,"status":"set_aside","at":1799993940000,"writer":"c0ffee0000000020"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799991180000,"writer":"c0ffee0000000021"}
[{"rental":"undo_exhausted","price":"19.90","announcements":0,"remind_after":[]},	[["announcements","price","remind_after"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 2, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799991180000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 3, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799991180000,"writer":"c0ffee0000000021"}
{"rental":"undo_exhausted"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 4, NULL, CAST('{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799991180000,"writer":"c0ffee0000000021"}
"charge-1"' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 5, NULL, CAST('{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Cancelled","at":1799991180000,"writer":"c0ffee0000000021"}
{"rental":"undo_exhausted"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 6, NULL, CAST('{"kind":"ended","of":5,"status":"failed","error":["SagaRejected","cancelled"],"proof":"declined","at":1799991180000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 7, NULL, CAST('{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799991180000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 8, NULL, CAST('{"kind":"ended","of":7,"status":"succeeded","at":1799991180000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 9, NULL, CAST('{"kind":"undo_started","of":3,"service":"payments","at":1799991180000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 10, NULL, CAST('{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799991181000,"at":1799991180000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 11, NULL, CAST('{"kind":"undo_started","of":3,"service":"payments","at":1799991240000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 12, NULL, CAST('{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799991242000,"at":1799991240000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 13, NULL, CAST('{"kind":"undo_started","of":3,"service":"payments","at":1799991300000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 14, NULL, CAST('{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799991304000,"at":1799991300000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 15, NULL, CAST('{"kind":"undo_started","of":3,"service":"payments","at":1799991360000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 16, NULL, CAST('{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799991368000,"at":1799991360000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 17, NULL, CAST('{"kind":"undo_started","of":3,"service":"payments","at":1799991420000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 18, NULL, CAST('{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799991436000,"at":1799991420000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 19, NULL, CAST('{"kind":"undo_started","of":3,"service":"payments","at":1799991480000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 20, NULL, CAST('{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799991512000,"at":1799991480000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 21, NULL, CAST('{"kind":"undo_started","of":3,"service":"payments","at":1799991540000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 22, NULL, CAST('{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799991600000,"at":1799991540000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 23, NULL, CAST('{"kind":"undo_started","of":3,"service":"payments","at":1799991600000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 24, NULL, CAST('{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799991660000,"at":1799991600000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 25, NULL, CAST('{"kind":"undo_started","of":3,"service":"payments","at":1799991660000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 26, NULL, CAST('{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799991720000,"at":1799991660000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 27, NULL, CAST('{"kind":"undo_started","of":3,"service":"payments","at":1799991720000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 28, NULL, CAST('{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799991780000,"at":1799991720000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 29, NULL, CAST('{"kind":"undo_started","of":3,"service":"payments","at":1799991780000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 30, NULL, CAST('{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799991840000,"at":1799991780000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 31, NULL, CAST('{"kind":"undo_started","of":3,"service":"payments","at":1799991840000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 32, NULL, CAST('{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799991900000,"at":1799991840000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 33, NULL, CAST('{"kind":"undo_started","of":3,"service":"payments","at":1799991900000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 34, NULL, CAST('{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799991960000,"at":1799991900000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 35, NULL, CAST('{"kind":"undo_started","of":3,"service":"payments","at":1799991960000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 36, NULL, CAST('{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799992020000,"at":1799991960000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 37, NULL, CAST('{"kind":"undo_started","of":3,"service":"payments","at":1799992020000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 38, NULL, CAST('{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799992080000,"at":1799992020000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 39, NULL, CAST('{"kind":"undo_started","of":3,"service":"payments","at":1799992080000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 40, NULL, CAST('{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799992140000,"at":1799992080000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 41, NULL, CAST('{"kind":"undo_started","of":3,"service":"payments","at":1799992140000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 42, NULL, CAST('{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799992200000,"at":1799992140000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 43, NULL, CAST('{"kind":"undo_started","of":3,"service":"payments","at":1799992200000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 44, NULL, CAST('{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799992260000,"at":1799992200000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 45, NULL, CAST('{"kind":"undo_started","of":3,"service":"payments","at":1799992260000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 46, NULL, CAST('{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799992320000,"at":1799992260000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 47, NULL, CAST('{"kind":"undo_started","of":3,"service":"payments","at":1799992320000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 48, NULL, CAST('{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799992380000,"at":1799992320000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 49, NULL, CAST('{"kind":"undo_started","of":3,"service":"payments","at":1799992380000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a317d5bae0c0ffee00000000211', 50, NULL, CAST('{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"compensation":"manual_resolution_required","reason":"undo_failed","at":1799992380000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a2eea2dae0c0ffee00000000221', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799299980000,"writer":"c0ffee0000000022"}
[{"rental":"unconfirmed","price":"19.90","announcements":0,"remind_after":[]},	[["announcements","price","remind_after"],{}]]' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a2eea2dae0c0ffee00000000221', 2, NULL, CAST('{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799299980000,"writer":"c0ffee0000000022"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a2eea2dae0c0ffee00000000221', 3, NULL, CAST('{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Deposited","undo":"any","at":1799299980000,"writer":"c0ffee0000000022"}
{"rental":"unconfirmed","deposit":"d1"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a2eea2dae0c0ffee00000000221', 4, NULL, CAST('{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799299980000,"writer":"c0ffee0000000022"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a2eea2dae0c0ffee00000000221', 5, NULL, CAST('{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Cancelled","at":1799299980000,"writer":"c0ffee0000000022"}
{"rental":"unconfirmed"}' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a2eea2dae0c0ffee00000000221', 6, NULL, CAST('{"kind":"ended","of":5,"status":"failed","error":["SagaRejected","cancelled"],"proof":"declined","at":1799299980000,"writer":"c0ffee0000000022"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a2eea2dae0c0ffee00000000221', 7, NULL, CAST('{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799299980000,"writer":"c0ffee0000000022"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a2eea2dae0c0ffee00000000221', 8, NULL, CAST('{"kind":"ended","of":7,"status":"succeeded","at":1799299980000,"writer":"c0ffee0000000022"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a2eea2dae0c0ffee00000000221', 9, NULL, CAST('{"kind":"undo_started","of":3,"at":1799299980000,"writer":"c0ffee0000000022"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a2eea2dae0c0ffee00000000221', 10, NULL, CAST('{"kind":"undo_returned","of":3,"due":1799904780000,"at":1799299980000,"writer":"c0ffee0000000022"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a2eea2dae0c0ffee00000000221', 11, NULL, CAST('{"kind":"undo_decided","of":3,"reason":"undo_unconfirmed","error":["TimeoutError","repay_deposit was not confirmed by its deadline"],"compensation":"manual_resolution_required","at":1799904780000,"writer":"c0ffee0000000022"}
null' AS BLOB));
INSERT INTO chronicle_log VALUES ('default', '1a2c56ffae0c0ffee00000000231', 1, NULL, CAST('{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"received","key":"c5c0e1c848f752550f7d2dcd","name":"Noted","at":1798608780000,"writer":"c0ffee0000000023"}
{"rental":"never_started"}' AS BLOB));
CREATE UNIQUE INDEX chronicle_log_position ON chronicle_log (life, namespace, position);
CREATE INDEX chronicle_log_key ON chronicle_log (life, namespace, key) WHERE key IS NOT NULL;
COMMIT;
