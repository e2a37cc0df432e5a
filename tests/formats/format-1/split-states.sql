PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE chronicle_format (version INTEGER NOT NULL);
INSERT INTO chronicle_format VALUES (1);
CREATE TABLE chronicle_state (
    namespace TEXT NOT NULL, saga TEXT NOT NULL, saga_id TEXT NOT NULL, version TEXT NOT NULL,
    label TEXT NOT NULL, since INTEGER NOT NULL, wake_at INTEGER, body BLOB NOT NULL);
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'finished', 'c0ffee000000000111', 'completed', 1799999950000, NULL, CAST('{"format":1,"life":"1a3185b65a0c0ffee00000000011","created":1799999940000,"updated":1799999950000,"since":1799999950000,"state":"completed","length":21,"types":{"Booked":false,"Reminder":false,"Charged":true,"Prepared":false,"Fit":true,"Returned":false},"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2","b80a6e841042cf3082e2d86a","6ca44c538d4a4e4ef122dc35"],"value":19.9,"owner":"finance"}
{"price":"19.90","notes":0}
[17,null]
{"message_id":"m4","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Returned","at":1799999950000,"writer":"c0ffee0000000001"}
{"rental":"finished"}
[18,null]
{"kind":"ended","of":17,"status":"succeeded","returned":true,"at":1799999950000,"writer":"c0ffee0000000001"}
null
[19,null]
{"message_id":"m4","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_completed","at":1799999950000,"writer":"c0ffee0000000001"}
null
[20,null]
{"kind":"ended","of":19,"status":"succeeded","at":1799999950000,"writer":"c0ffee0000000001"}
null
[21,null]
{"kind":"act","name":"assign","by":"on-call","note":"ticket 7","detail":"finance","at":1799999950000,"writer":"c0ffee0000000001"}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'long', 'c0ffee000000000227', 'pending', 1799999880000, 1800086280000, CAST('{"format":1,"life":"1a3185a7b40c0ffee00000000021","created":1799999880000,"updated":1799999880000,"since":1799999880000,"state":"pending","types":{"Booked":false,"Charged":true,"Noted":false},"length":39,"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2","b1c5a64678134bb9c0f7f766","4c43e65ade7d86241a168eb7","b2e7845e9bc21565192244d8","eae44551e5cc25fd38a621fa","4f62d33539230710350c3a68","cfdbd34a8b3472c95433bbb0","99da66b7ab2df21ae3ff2677","41c8a8f923af4bcf5122839e","c11fdd27dc56acb045a0b070","53867f0568ef415527821763","6c439a9e807e5994bead702a","ac27f4b7d0fb7ed5d55fbec5","21b7ea254cb7af77d0c87d48","85c0f285af974a1800d3a87d"],"value":19.9,"timers":[[1800086280000,2,"Reminder"]]}
{"price":"19.90","notes":17}
[38,"49a8b6c8523b1670fae14a93"]
{"message_id":"m19","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}
{"rental":"long"}
[39,null]
{"kind":"ended","of":38,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'early', 'c0ffee00000000032', 'unstarted', 1799999820000, 1800604620000, CAST('{"format":1,"life":"1a3185990e0c0ffee00000000031","created":1799999820000,"updated":1799999820000,"since":1799999820000,"types":{"Noted":false},"length":1,"seen":["c5c0e1c848f752550f7d2dcd"],"start_by":1800604620000,"never_started":false,"inbox":[[1799999820000,1,"Noted"]]}
null
[1,null]
{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"received","key":"c5c0e1c848f752550f7d2dcd","name":"Noted","at":1799999820000,"writer":"c0ffee0000000003"}
{"rental":"early"}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'no_id', 'c0ffee00000000044', 'pending', 1799999760000, 1799999790000, CAST('{"format":1,"life":"1a31858a680c0ffee00000000041","created":1799999760000,"updated":1799999760000,"since":1799999760000,"state":"pending","types":{"Booked":false,"Charged":true},"length":3,"unreturned":[["b9a76197cb9f04b9d996a5a8",3]],"value":19.9,"running":3,"running_key":null,"attempts":1,"holder":"c0ffee0000000004"}
{"price":"19.90","notes":0}
[3,null]
{"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799999760000,"writer":"c0ffee0000000004"}
{"rental":"no_id"}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'dead_in_a_handler', 'c0ffee00000000054', 'pending', 1799999700000, 1799999730000, CAST('{"format":1,"life":"1a31857bc20c0ffee00000000051","created":1799999700000,"updated":1799999700000,"since":1799999700000,"state":"pending","types":{"Booked":false,"Charged":true},"length":3,"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2"],"value":19.9,"running":3,"running_key":"50b89ae6b57330bb174c08d2","attempts":1,"holder":"c0ffee0000000005"}
{"price":"19.90","notes":0}
[3,null]
{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799999700000,"writer":"c0ffee0000000005"}
{"rental":"dead_in_a_handler"}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'dead_in_a_step', 'c0ffee00000000067', 'pending', 1799999640000, 1799999670000, CAST('{"format":1,"life":"1a31856d1c0c0ffee00000000061","created":1799999640000,"updated":1799999640000,"since":1799999640000,"state":"pending","types":{"Booked":false,"Prepared":false,"Fit":true},"length":8,"seen":["bac4cd4608be11e0df170f21","2fe97d570ded8a6c82a24666"],"value":19.9,"running":3,"running_key":"2fe97d570ded8a6c82a24666","attempts":1,"holder":"c0ffee0000000006"}
{"price":"19.90","notes":0}
[3,null]
{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Prepared","at":1799999640000,"writer":"c0ffee0000000006"}
{"rental":"dead_in_a_step"}
[4,null]
{"parent":3,"call":1,"kind":"started","name":"Fit","undo":"any","at":1799999640000,"writer":"c0ffee0000000006"}
{"part":"roof box"}
[5,null]
{"kind":"ended","of":4,"status":"failed","error":["ValueError","none left"],"at":1799999640000,"writer":"c0ffee0000000006"}
null
[6,null]
{"parent":3,"call":2,"member":0,"size":2,"limit":1,"kind":"started","name":"Fit","undo":"any","at":1799999640000,"writer":"c0ffee0000000006"}
{"part":"chains"}
[7,null]
{"kind":"ended","of":6,"status":"succeeded","returned":true,"at":1799999640000,"writer":"c0ffee0000000006"}
"fitted chains"
[8,null]
{"parent":3,"call":2,"member":1,"size":2,"limit":1,"kind":"started","name":"Fit","undo":"any","at":1799999640000,"writer":"c0ffee0000000006"}
{"part":"seat"}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'dead_in_an_undo', 'c0ffee0000000007a', 'compensating', 1799999580000, 1799999610000, CAST('{"format":1,"life":"1a31855e760c0ffee00000000071","created":1799999580000,"updated":1799999580000,"since":1799999580000,"state":"compensating","types":{"Booked":false,"Insured":true,"Charged":true,"Cancelled":false},"length":11,"seen":["bac4cd4608be11e0df170f21","5e30307946babb272b4a43a6","ba5d073d9aa77c2809d029d6","6316130ea9e69da248b46611"],"value":19.9,"holder":"c0ffee0000000007","error":["SagaRejected","cancelled"],"failed":7,"rejected_at":1799999580000,"undo_due":0,"hooks":[]}
{"price":"19.90","notes":0}
[7,null]
{"message_id":"m4","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Cancelled","at":1799999580000,"writer":"c0ffee0000000007"}
{"rental":"dead_in_an_undo"}
[8,null]
{"kind":"ended","of":7,"status":"failed","error":["SagaRejected","cancelled"],"proof":"declined","at":1799999580000,"writer":"c0ffee0000000007"}
null
[9,null]
{"message_id":"m4","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799999580000,"writer":"c0ffee0000000007"}
null
[10,null]
{"kind":"ended","of":9,"status":"succeeded","at":1799999580000,"writer":"c0ffee0000000007"}
null
[11,null]
{"kind":"undo_started","of":5,"service":"payments","at":1799999580000,"writer":"c0ffee0000000007"}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'dead_in_a_hook', 'c0ffee00000000085', 'completed', 1799999520000, 1799999550000, CAST('{"format":1,"life":"1a31854fd00c0ffee00000000081","created":1799999520000,"updated":1799999520000,"since":1799999520000,"state":"completed","types":{"Booked":false,"Returned":false},"length":5,"seen":["bac4cd4608be11e0df170f21","813a96573af8ffbf1514e0af"],"value":19.9,"holder":"c0ffee0000000008","hooks":[[5,"on_completed",1,null,true]]}
{"price":"19.90","notes":0}
[3,null]
{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Returned","at":1799999520000,"writer":"c0ffee0000000008"}
{"rental":"dead_in_a_hook"}
[4,null]
{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799999520000,"writer":"c0ffee0000000008"}
null
[5,null]
{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_completed","at":1799999520000,"writer":"c0ffee0000000008"}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'dead_in_a_send', 'c0ffee00000000093', 'pending', 1799999460000, 1799999490000, CAST('{"format":1,"life":"1a3185412a0c0ffee00000000091","created":1799999460000,"updated":1799999460000,"since":1799999460000,"state":"pending","types":{"Booked":false},"length":4,"seen":["bac4cd4608be11e0df170f21"],"value":19.9,"outbox":[2,3,1799999490000,"c0ffee0000000009",null,[]],"timers":[]}
{"price":"19.90","notes":0}
[1,null]
{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999460000,"writer":"c0ffee0000000009"}
[{"rental":"dead_in_a_send","price":"19.90","announcements":2,"remind_after":[]},	[["price","remind_after"],{}]]
[2,null]
{"kind":"published","name":"Announced","metadata":{"number":1},"trace":"trace-1","at":1799999460000,"writer":"c0ffee0000000009"}
{"rental":"dead_in_a_send","number":1}
[3,null]
{"kind":"published","name":"Announced","metadata":{"number":2},"trace":"trace-1","at":1799999460000,"writer":"c0ffee0000000009"}
{"rental":"dead_in_a_send","number":2}
[4,null]
{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999460000,"writer":"c0ffee0000000009"}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'hook_failing', 'c0ffee000000000a7', 'rejected', 1799999400000, 1799999401000, CAST('{"format":1,"life":"1a318532840c0ffee000000000a1","created":1799999400000,"updated":1799999400000,"since":1799999400000,"state":"rejected","types":{"Booked":false,"Cancelled":false},"length":8,"seen":["bac4cd4608be11e0df170f21","07e0d74495220ac32ffe3597"],"value":19.9,"error":["SagaRejected","cancelled"],"failed":3,"rejected_at":1799999400000,"undo_due":null,"hooks":[[5,"on_rejected",1,[["TransientError","down"],1799999400000,1,1799999401000,false],false]],"cases":[]}
{"price":"19.90","notes":0}
[3,null]
{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Cancelled","at":1799999400000,"writer":"c0ffee000000000a"}
{"rental":"hook_failing"}
[4,null]
{"kind":"ended","of":3,"status":"failed","error":["SagaRejected","cancelled"],"proof":"declined","at":1799999400000,"writer":"c0ffee000000000a"}
null
[5,null]
{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799999400000,"writer":"c0ffee000000000a"}
null
[6,null]
{"kind":"setback","of":5,"error":["TransientError","down"],"at":1799999400000,"writer":"c0ffee000000000a"}
null
[7,null]
{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_compensated","at":1799999400000,"writer":"c0ffee000000000a"}
null
[8,null]
{"kind":"ended","of":7,"status":"succeeded","at":1799999400000,"writer":"c0ffee000000000a"}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'hook_set_aside', 'c0ffee000000000b7', 'completed', 1799999340000, NULL, CAST('{"format":1,"life":"1a318523de0c0ffee000000000b1","created":1799999340000,"updated":1799999340000,"since":1799999340000,"state":"completed","length":8,"types":{"Booked":false,"Returned":false},"seen":["bac4cd4608be11e0df170f21","813a96573af8ffbf1514e0af"],"hooks":[],"value":19.9}
{"price":"19.90","notes":0}
[3,null]
{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Returned","at":1799999340000,"writer":"c0ffee000000000b"}
{"rental":"hook_set_aside"}
[4,null]
{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799999340000,"writer":"c0ffee000000000b"}
null
[5,null]
{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_completed","at":1799999340000,"writer":"c0ffee000000000b"}
null
[6,null]
{"kind":"setback","of":5,"error":["TransientError","down"],"at":1799999340000,"writer":"c0ffee000000000b"}
null
[7,null]
{"kind":"act","name":"accept","by":"on-call","note":"ticket 7","of":5,"at":1799999340000,"writer":"c0ffee000000000b"}
null
[8,null]
{"kind":"ended","of":5,"status":"set_aside","at":1799999340000,"writer":"c0ffee000000000b"}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'steps_changed', 'c0ffee000000000ca', 'pending+attention', 1799999280000, NULL, CAST('{"format":1,"life":"1a318515380c0ffee000000000c1","created":1799999280000,"updated":1799999290000,"since":1799999280000,"state":"pending","length":12,"types":{"Booked":false,"Prepared":false,"Fit":true},"seen":["bac4cd4608be11e0df170f21","2fe97d570ded8a6c82a24666"],"running":3,"running_key":"2fe97d570ded8a6c82a24666","attempts":2,"setback":[["StepsChanged","The handler returned without asking for steps that it ran before"],1799999280000,2,1799999292000,true],"setback_attempt":2,"value":19.9,"steps_changed":true,"harmless_attempts":0}
{"price":"19.90","notes":0}
[3,null]
{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Prepared","at":1799999280000,"writer":"c0ffee000000000c"}
{"rental":"steps_changed"}
[4,null]
{"parent":3,"call":1,"kind":"started","name":"Fit","undo":"any","at":1799999280000,"writer":"c0ffee000000000c"}
{"part":"roof box"}
[5,null]
{"kind":"ended","of":4,"status":"succeeded","returned":true,"at":1799999280000,"writer":"c0ffee000000000c"}
"fitted roof box"
[6,null]
{"parent":3,"call":2,"member":0,"size":2,"limit":1,"kind":"started","name":"Fit","undo":"any","at":1799999280000,"writer":"c0ffee000000000c"}
{"part":"chains"}
[7,null]
{"kind":"ended","of":6,"status":"succeeded","returned":true,"at":1799999280000,"writer":"c0ffee000000000c"}
"fitted chains"
[8,null]
{"parent":3,"call":2,"member":1,"size":2,"limit":1,"kind":"started","name":"Fit","undo":"any","at":1799999280000,"writer":"c0ffee000000000c"}
{"part":"seat"}
[9,null]
{"kind":"setback","of":8,"error":["TransientError","down"],"at":1799999280000,"writer":"c0ffee000000000c"}
null
[10,null]
{"kind":"setback","of":3,"error":["TransientError","down"],"at":1799999280000,"writer":"c0ffee000000000c"}
null
[11,null]
{"kind":"resumed","of":3,"at":1799999290000,"writer":"c0ffee000000000c"}
null
[12,null]
{"kind":"setback","of":3,"error":["StepsChanged","The handler returned without asking for steps that it ran before"],"at":1799999290000,"writer":"c0ffee000000000c"}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'step_rejected', 'c0ffee000000000dd', 'rejected', 1799999220000, NULL, CAST('{"format":1,"life":"1a318506920c0ffee000000000d1","created":1799999220000,"updated":1799999220000,"since":1799999220000,"state":"rejected","types":{"Booked":false,"Prepared":false,"Fit":true},"length":20,"seen":["bac4cd4608be11e0df170f21","2fe97d570ded8a6c82a24666"],"value":19.9,"error":["StepFailed","Fit failed: SagaRejected: no seat"],"failed":8,"rejected_at":1799999220000,"undo_due":null,"hooks":[],"cases":[]}
{"price":"19.90","notes":0}
[3,null]
{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Prepared","at":1799999220000,"writer":"c0ffee000000000d"}
{"rental":"step_rejected"}
[4,null]
{"parent":3,"call":1,"kind":"started","name":"Fit","undo":"any","at":1799999220000,"writer":"c0ffee000000000d"}
{"part":"roof box"}
[5,null]
{"kind":"ended","of":4,"status":"succeeded","returned":true,"at":1799999220000,"writer":"c0ffee000000000d"}
"fitted roof box"
[6,null]
{"parent":3,"call":2,"member":0,"size":2,"limit":1,"kind":"started","name":"Fit","undo":"any","at":1799999220000,"writer":"c0ffee000000000d"}
{"part":"chains"}
[7,null]
{"kind":"ended","of":6,"status":"succeeded","returned":true,"at":1799999220000,"writer":"c0ffee000000000d"}
"fitted chains"
[8,null]
{"parent":3,"call":2,"member":1,"size":2,"limit":1,"kind":"started","name":"Fit","undo":"any","at":1799999220000,"writer":"c0ffee000000000d"}
{"part":"seat"}
[9,null]
{"kind":"ended","of":8,"status":"failed","error":["SagaRejected","no seat"],"proof":"declined","rejects":true,"at":1799999220000,"writer":"c0ffee000000000d"}
null
[10,null]
{"kind":"ended","of":3,"status":"failed","error":["StepFailed","Fit failed: SagaRejected: no seat"],"at":1799999220000,"writer":"c0ffee000000000d"}
null
[11,null]
{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799999220000,"writer":"c0ffee000000000d"}
null
[12,null]
{"kind":"ended","of":11,"status":"succeeded","at":1799999220000,"writer":"c0ffee000000000d"}
null
[13,null]
{"kind":"undo_started","of":8,"at":1799999220000,"writer":"c0ffee000000000d"}
null
[14,null]
{"kind":"undo_returned","of":8,"compensation":"compensated","at":1799999220000,"writer":"c0ffee000000000d"}
null
[15,null]
{"kind":"undo_started","of":6,"at":1799999220000,"writer":"c0ffee000000000d"}
null
[16,null]
{"kind":"undo_returned","of":6,"compensation":"compensated","at":1799999220000,"writer":"c0ffee000000000d"}
null
[17,null]
{"kind":"undo_started","of":4,"at":1799999220000,"writer":"c0ffee000000000d"}
null
[18,null]
{"kind":"undo_returned","of":4,"compensation":"compensated","at":1799999220000,"writer":"c0ffee000000000d"}
null
[19,null]
{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_compensated","at":1799999220000,"writer":"c0ffee000000000d"}
null
[20,null]
{"kind":"ended","of":19,"status":"succeeded","at":1799999220000,"writer":"c0ffee000000000d"}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'no_effect', 'c0ffee000000000e7', 'rejected', 1799999160000, NULL, CAST('{"format":1,"life":"1a3184f7ec0c0ffee000000000e1","created":1799999160000,"updated":1799999160000,"since":1799999160000,"state":"rejected","types":{"Booked":false,"Charged":true},"length":8,"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2"],"value":19.9,"error":["Declined","no funds"],"failed":3,"rejected_at":1799999160000,"undo_due":null,"hooks":[],"cases":[]}
{"price":"19.90","notes":0}
[3,null]
{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799999160000,"writer":"c0ffee000000000e"}
{"rental":"no_effect"}
[4,null]
{"kind":"ended","of":3,"status":"failed","error":["Declined","no funds"],"proof":"no_effect","at":1799999160000,"writer":"c0ffee000000000e"}
null
[5,null]
{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799999160000,"writer":"c0ffee000000000e"}
null
[6,null]
{"kind":"ended","of":5,"status":"succeeded","at":1799999160000,"writer":"c0ffee000000000e"}
null
[7,null]
{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_compensated","at":1799999160000,"writer":"c0ffee000000000e"}
null
[8,null]
{"kind":"ended","of":7,"status":"succeeded","at":1799999160000,"writer":"c0ffee000000000e"}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'result_unknown', 'c0ffee000000000f6', 'compensation_failed+attention', 1799999100000, NULL, CAST('{"format":1,"life":"1a3184e9460c0ffee000000000f1","created":1799999100000,"updated":1799999100000,"since":1799999100000,"state":"compensation_failed","types":{"Booked":false,"Insured":true},"length":7,"seen":["bac4cd4608be11e0df170f21","5e30307946babb272b4a43a6"],"value":19.9,"error":["ValueError","garbled answer"],"failed":3,"rejected_at":1799999100000,"undo_due":null,"hooks":[],"cases":[["result_unknown",3,"Insured",["ResultUnknown","cancel_policy requires a result, and the handler did not return one"]]]}
{"price":"19.90","notes":0}
[3,null]
{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Insured","undo":"needs_result","at":1799999100000,"writer":"c0ffee000000000f"}
{"rental":"result_unknown"}
[4,null]
{"kind":"ended","of":3,"status":"failed","error":["ValueError","garbled answer"],"at":1799999100000,"writer":"c0ffee000000000f"}
null
[5,null]
{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799999100000,"writer":"c0ffee000000000f"}
null
[6,null]
{"kind":"ended","of":5,"status":"succeeded","at":1799999100000,"writer":"c0ffee000000000f"}
null
[7,null]
{"kind":"undo_decided","of":3,"reason":"result_unknown","error":["ResultUnknown","cancel_policy requires a result, and the handler did not return one"],"compensation":"manual_resolution_required","at":1799999100000,"writer":"c0ffee000000000f"}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'with_a_person', 'c0ffee00000000108', 'compensation_failed+attention', 1799999040000, NULL, CAST('{"format":1,"life":"1a3184daa00c0ffee00000000101","created":1799999040000,"updated":1799999040000,"since":1799999040000,"state":"compensation_failed","types":{"Booked":false,"Charged":true},"length":9,"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2"],"value":19.9,"error":["SagaRejected","fraud"],"failed":0,"rejected_at":1799999040000,"undo_due":null,"hooks":[],"cases":[["undo_rejected",3,"Charged",["CompensationRejected","the card is closed"]]]}
{"price":"19.90","notes":0}
[5,null]
{"kind":"act","name":"reject","by":"on-call","note":"ticket 7","detail":"fraud","at":1799999040000,"writer":"c0ffee0000000010"}
null
[6,null]
{"kind":"hook","name":"on_rejected","at":1799999040000,"writer":"c0ffee0000000010"}
null
[7,null]
{"kind":"ended","of":6,"status":"succeeded","at":1799999040000,"writer":"c0ffee0000000010"}
null
[8,null]
{"kind":"undo_started","of":3,"service":"payments","at":1799999040000,"writer":"c0ffee0000000010"}
null
[9,null]
{"kind":"undo_failed","of":3,"error":["CompensationRejected","the card is closed"],"compensation":"compensation_rejected","reason":"undo_rejected","at":1799999040000,"writer":"c0ffee0000000010"}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'reopened', 'c0ffee0000000011a', 'compensating', 1799998980000, 1799998981000, CAST('{"format":1,"life":"1a3184cbfa0c0ffee00000000111","created":1799998980000,"updated":1799998980000,"since":1799998980000,"state":"compensating","length":13,"types":{"Booked":false,"Charged":true},"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2"],"error":["SagaRejected","fraud"],"rejected_at":1799998980000,"cases":[],"value":19.9,"undo_due":1799998981000,"hooks":[]}
{"price":"19.90","notes":0}
[5,null]
{"kind":"act","name":"reject","by":"on-call","note":"ticket 7","detail":"fraud","at":1799998980000,"writer":"c0ffee0000000011"}
null
[6,null]
{"kind":"hook","name":"on_rejected","at":1799998980000,"writer":"c0ffee0000000011"}
null
[7,null]
{"kind":"ended","of":6,"status":"succeeded","at":1799998980000,"writer":"c0ffee0000000011"}
null
[8,null]
{"kind":"undo_started","of":3,"service":"payments","at":1799998980000,"writer":"c0ffee0000000011"}
null
[9,null]
{"kind":"undo_failed","of":3,"error":["CompensationRejected","the card is closed"],"compensation":"compensation_rejected","reason":"undo_rejected","at":1799998980000,"writer":"c0ffee0000000011"}
null
[10,null]
{"kind":"act","name":"retry","by":"on-call","note":"ticket 7","at":1799998980000,"writer":"c0ffee0000000011"}
null
[11,null]
{"kind":"undo_reopened","of":3,"at":1799998980000,"writer":"c0ffee0000000011"}
null
[12,null]
{"kind":"undo_started","of":3,"service":"payments","at":1799998980000,"writer":"c0ffee0000000011"}
null
[13,null]
{"kind":"undo_failed","of":3,"error":["TransientError","down"],"due":1799998981000,"at":1799998980000,"writer":"c0ffee0000000011"}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'settled_by_hand', 'c0ffee0000000012f', 'rejected', 1799998920000, NULL, CAST('{"format":1,"life":"1a3184bd540c0ffee00000000121","created":1799998920000,"updated":1799998920000,"since":1799998920000,"state":"rejected","length":20,"types":{"Booked":false,"Charged":true,"Insured":true,"Cancelled":false},"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2","c09a72823274ccba790924f2","6316130ea9e69da248b46611"],"error":["SagaRejected","cancelled"],"failed":7,"rejected_at":1799998920000,"cases":[],"value":19.9,"undo_due":null,"hooks":[]}
{"price":"19.90","notes":0}
[7,null]
{"message_id":"m4","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Cancelled","at":1799998920000,"writer":"c0ffee0000000012"}
{"rental":"settled_by_hand"}
[8,null]
{"kind":"ended","of":7,"status":"failed","error":["SagaRejected","cancelled"],"proof":"declined","at":1799998920000,"writer":"c0ffee0000000012"}
null
[9,null]
{"message_id":"m4","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799998920000,"writer":"c0ffee0000000012"}
null
[10,null]
{"kind":"ended","of":9,"status":"succeeded","at":1799998920000,"writer":"c0ffee0000000012"}
null
[11,null]
{"kind":"undo_started","of":5,"at":1799998920000,"writer":"c0ffee0000000012"}
null
[12,null]
{"kind":"undo_failed","of":5,"error":["CompensationRejected","too late"],"compensation":"compensation_rejected","reason":"undo_rejected","at":1799998920000,"writer":"c0ffee0000000012"}
null
[13,null]
{"kind":"undo_started","of":3,"service":"payments","at":1799998920000,"writer":"c0ffee0000000012"}
null
[14,null]
{"kind":"undo_failed","of":3,"error":["CompensationRejected","too late"],"compensation":"compensation_rejected","reason":"undo_rejected","at":1799998920000,"writer":"c0ffee0000000012"}
null
[15,null]
{"kind":"act","name":"resolve","by":"on-call","note":"ticket 7","of":3,"at":1799998920000,"writer":"c0ffee0000000012"}
null
[16,null]
{"kind":"undo_decided","of":3,"compensation":"compensated","at":1799998920000,"writer":"c0ffee0000000012"}
null
[17,null]
{"kind":"act","name":"accept","by":"on-call","note":"ticket 7","of":5,"at":1799998920000,"writer":"c0ffee0000000012"}
null
[18,null]
{"kind":"undo_decided","of":5,"compensation":"accepted_residual_effect","at":1799998920000,"writer":"c0ffee0000000012"}
null
[19,null]
{"message_id":"m4","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_compensated","at":1799998920000,"writer":"c0ffee0000000012"}
null
[20,null]
{"kind":"ended","of":19,"status":"succeeded","at":1799998920000,"writer":"c0ffee0000000012"}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'awaiting', 'c0ffee00000000139', 'compensating', 1799998860000, 1800603660000, CAST('{"format":1,"life":"1a3184aeae0c0ffee00000000131","created":1799998860000,"updated":1799998860000,"since":1799998860000,"state":"compensating","types":{"Booked":false,"Deposited":true,"Cancelled":false},"length":10,"seen":["bac4cd4608be11e0df170f21","10f3274bf45313c62b8606c2","c7fe14c21c781dc57c85f002"],"value":19.9,"error":["SagaRejected","cancelled"],"failed":5,"rejected_at":1799998860000,"undo_due":1800603660000,"hooks":[],"cases":[]}
{"price":"19.90","notes":0}
[5,null]
{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Cancelled","at":1799998860000,"writer":"c0ffee0000000013"}
{"rental":"awaiting"}
[6,null]
{"kind":"ended","of":5,"status":"failed","error":["SagaRejected","cancelled"],"proof":"declined","at":1799998860000,"writer":"c0ffee0000000013"}
null
[7,null]
{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799998860000,"writer":"c0ffee0000000013"}
null
[8,null]
{"kind":"ended","of":7,"status":"succeeded","at":1799998860000,"writer":"c0ffee0000000013"}
null
[9,null]
{"kind":"undo_started","of":3,"at":1799998860000,"writer":"c0ffee0000000013"}
null
[10,null]
{"kind":"undo_returned","of":3,"due":1800603660000,"at":1799998860000,"writer":"c0ffee0000000013"}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'confirmed', 'c0ffee0000000014c', 'rejected', 1799998800000, NULL, CAST('{"format":1,"life":"1a3184a0080c0ffee00000000141","created":1799998800000,"updated":1799998800000,"since":1799998800000,"state":"rejected","length":17,"types":{"Booked":false,"Deposited":true,"Cancelled":false,"DepositRepaid":false},"seen":["bac4cd4608be11e0df170f21","10f3274bf45313c62b8606c2","c7fe14c21c781dc57c85f002","590490746d4a81d272e53c97","2254cc922d6e84abe21da0ef"],"error":["SagaRejected","cancelled"],"failed":5,"rejected_at":1799998800000,"undo_due":null,"value":19.9,"cases":[],"hooks":[]}
{"price":"19.90","notes":0}
[5,null]
{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Cancelled","at":1799998800000,"writer":"c0ffee0000000014"}
{"rental":"confirmed"}
[6,null]
{"kind":"ended","of":5,"status":"failed","error":["SagaRejected","cancelled"],"proof":"declined","at":1799998800000,"writer":"c0ffee0000000014"}
null
[7,null]
{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799998800000,"writer":"c0ffee0000000014"}
null
[8,null]
{"kind":"ended","of":7,"status":"succeeded","at":1799998800000,"writer":"c0ffee0000000014"}
null
[9,null]
{"kind":"undo_started","of":3,"at":1799998800000,"writer":"c0ffee0000000014"}
null
[10,null]
{"kind":"undo_returned","of":3,"due":1800603600000,"at":1799998800000,"writer":"c0ffee0000000014"}
null
[11,null]
{"message_id":"m4","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"received","key":"590490746d4a81d272e53c97","name":"DepositRepaid","at":1799998800000,"writer":"c0ffee0000000014"}
{"rental":"confirmed","deposit":"another"}
[12,null]
{"kind":"ended","of":11,"status":"unmatched","at":1799998800000,"writer":"c0ffee0000000014"}
null
[13,null]
{"message_id":"m5","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"received","key":"2254cc922d6e84abe21da0ef","name":"DepositRepaid","at":1799998800000,"writer":"c0ffee0000000014"}
{"rental":"confirmed","deposit":"d1"}
[14,null]
{"kind":"undo_decided","of":3,"compensation":"compensated","at":1799998800000,"writer":"c0ffee0000000014"}
null
[15,null]
{"kind":"ended","of":13,"status":"matched","at":1799998800000,"writer":"c0ffee0000000014"}
null
[16,null]
{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_compensated","at":1799998800000,"writer":"c0ffee0000000014"}
null
[17,null]
{"kind":"ended","of":16,"status":"succeeded","at":1799998800000,"writer":"c0ffee0000000014"}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'refused', 'c0ffee0000000015a', 'compensation_failed+attention', 1799998740000, NULL, CAST('{"format":1,"life":"1a318491620c0ffee00000000151","created":1799998740000,"updated":1799998740000,"since":1799998740000,"state":"compensation_failed","length":13,"types":{"Booked":false,"Deposited":true,"Cancelled":false,"DepositKept":false},"seen":["bac4cd4608be11e0df170f21","10f3274bf45313c62b8606c2","c7fe14c21c781dc57c85f002","5d3521e80b446c35f3890f33"],"error":["SagaRejected","cancelled"],"failed":5,"rejected_at":1799998740000,"undo_due":null,"value":19.9,"cases":[["undo_rejected",3,"Deposited",["CompensationRejected","DepositKept says that the undo failed"]]]}
{"price":"19.90","notes":0}
[5,null]
{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Cancelled","at":1799998740000,"writer":"c0ffee0000000015"}
{"rental":"refused"}
[6,null]
{"kind":"ended","of":5,"status":"failed","error":["SagaRejected","cancelled"],"proof":"declined","at":1799998740000,"writer":"c0ffee0000000015"}
null
[7,null]
{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799998740000,"writer":"c0ffee0000000015"}
null
[8,null]
{"kind":"ended","of":7,"status":"succeeded","at":1799998740000,"writer":"c0ffee0000000015"}
null
[9,null]
{"kind":"undo_started","of":3,"at":1799998740000,"writer":"c0ffee0000000015"}
null
[10,null]
{"kind":"undo_returned","of":3,"due":1800603540000,"at":1799998740000,"writer":"c0ffee0000000015"}
null
[11,null]
{"message_id":"m4","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"received","key":"5d3521e80b446c35f3890f33","name":"DepositKept","at":1799998740000,"writer":"c0ffee0000000015"}
{"rental":"refused","deposit":"d1"}
[12,null]
{"kind":"undo_decided","of":3,"compensation":"compensation_rejected","reason":"undo_rejected","error":["CompensationRejected","DepositKept says that the undo failed"],"at":1799998740000,"writer":"c0ffee0000000015"}
null
[13,null]
{"kind":"ended","of":11,"status":"matched","at":1799998740000,"writer":"c0ffee0000000015"}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'late', 'c0ffee0000000016a', 'compensating+attention', 1799998680000, 1799998681000, CAST('{"format":1,"life":"1a318482bc0c0ffee00000000161","created":1799998680000,"updated":1799998680000,"since":1799998680000,"state":"compensating","length":14,"types":{"Booked":false,"Cancelled":false,"Charged":true,"Tipped":true},"seen":["bac4cd4608be11e0df170f21","07e0d74495220ac32ffe3597","ba5d073d9aa77c2809d029d6","6a576b769e00725b82a18d4b"],"error":["SagaRejected","cancelled"],"failed":3,"rejected_at":1799998680000,"cases":[["late_message",9,"Charged",null]],"value":19.9,"undo_due":1799998681000}
{"price":"19.90","notes":0}
[3,null]
{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Cancelled","at":1799998680000,"writer":"c0ffee0000000016"}
{"rental":"late"}
[4,null]
{"kind":"ended","of":3,"status":"failed","error":["SagaRejected","cancelled"],"proof":"declined","at":1799998680000,"writer":"c0ffee0000000016"}
null
[5,null]
{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799998680000,"writer":"c0ffee0000000016"}
null
[6,null]
{"kind":"ended","of":5,"status":"succeeded","at":1799998680000,"writer":"c0ffee0000000016"}
null
[7,null]
{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_compensated","at":1799998680000,"writer":"c0ffee0000000016"}
null
[8,null]
{"kind":"ended","of":7,"status":"succeeded","at":1799998680000,"writer":"c0ffee0000000016"}
null
[9,null]
{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"received","key":"ba5d073d9aa77c2809d029d6","name":"Charged","undo":"any","at":1799998680000,"writer":"c0ffee0000000016"}
{"rental":"late"}
[10,null]
{"kind":"ended","of":9,"status":"ignored","late":"ask","at":1799998680000,"writer":"c0ffee0000000016"}
null
[11,null]
{"message_id":"m4","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"received","key":"6a576b769e00725b82a18d4b","name":"Tipped","undo":"any","at":1799998680000,"writer":"c0ffee0000000016"}
{"rental":"late"}
[12,null]
{"kind":"ended","of":11,"status":"ignored","late":"undo","at":1799998680000,"writer":"c0ffee0000000016"}
null
[13,null]
{"kind":"undo_started","of":11,"at":1799998680000,"writer":"c0ffee0000000016"}
null
[14,null]
{"kind":"undo_failed","of":11,"error":["TransientError","down"],"due":1799998681000,"at":1799998680000,"writer":"c0ffee0000000016"}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'doubted', 'c0ffee00000000177', 'compensating', 1799998660000, 1799998661000, CAST('{"format":1,"life":"1a318474160c0ffee00000000171","created":1799998620000,"updated":1799998660000,"since":1799998660000,"state":"compensating","length":14,"types":{"Booked":false,"Charged":true},"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2"],"error":["SagaRejected","gave up"],"failed":3,"rejected_at":1799998660000,"value":19.9,"undo_due":1799998661000,"cases":[]}
{"price":"19.90","notes":0}
[3,null]
{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799998620000,"writer":"c0ffee0000000017"}
{"rental":"doubted"}
[4,null]
{"kind":"act","name":"reject","detail":"gave up","at":1799998660000,"writer":"c0ffee0000000018"}
null
[5,null]
{"kind":"ended","of":3,"status":"interrupted","error":["Interrupted","The attempt was cut short by a crash, a cancellation or a store fault"],"at":1799998660000,"writer":"c0ffee0000000018"}
null
[6,null]
{"kind":"hook","name":"on_rejected","at":1799998660000,"writer":"c0ffee0000000018"}
null
[7,null]
{"kind":"ended","of":6,"status":"succeeded","at":1799998660000,"writer":"c0ffee0000000018"}
null
[8,null]
{"kind":"undo_started","of":3,"service":"payments","at":1799998660000,"writer":"c0ffee0000000018"}
null
[9,null]
{"kind":"undo_returned","of":3,"compensation":"compensated","at":1799998660000,"writer":"c0ffee0000000018"}
"refund-1"
[10,null]
{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_compensated","at":1799998660000,"writer":"c0ffee0000000018"}
null
[11,null]
{"kind":"ended","of":10,"status":"succeeded","at":1799998660000,"writer":"c0ffee0000000018"}
null
[12,null]
{"kind":"doubted","of":3,"at":1799998660000,"writer":"c0ffee0000000017"}
null
[13,null]
{"kind":"undo_started","of":3,"service":"payments","at":1799998660000,"writer":"c0ffee0000000017"}
null
[14,null]
{"kind":"undo_failed","of":3,"error":["TransientError","down"],"due":1799998661000,"at":1799998660000,"writer":"c0ffee0000000017"}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'unreadable', 'c0ffee000000001a1', 'pending+attention', 1799998560000, 1799998561000, CAST('{"format":1,"life":"1a318465700c0ffee00000000191","created":1799998560000,"updated":1799998570000,"since":1799998560000,"state":"pending","length":4,"types":{"Booked":false,"Charged":true},"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2"],"running":3,"running_key":"50b89ae6b57330bb174c08d2","attempts":1,"setback":[["TransientError","down"],1799998560000,1,1799998561000,false],"setback_attempt":1,"value":19.9,"unreadable":"The log of this Rental holds a message of type Charged, which this code lacks. Deploy code that has it, or mark its new class with @formerly(\"Charged\")."}
{"price":"19.90","notes":0}
[3,null]
{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799998560000,"writer":"c0ffee0000000019"}
{"rental":"unreadable"}
[4,null]
{"kind":"setback","of":3,"error":["TransientError","down"],"at":1799998560000,"writer":"c0ffee0000000019"}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'purged', 'c0ffee000000001b8', 'purged', 1799998500000, NULL, CAST('{"format":1,"life":"1a318456ca0c0ffee000000001b1","created":1799998500000,"updated":1799998500000,"since":1799998500000,"state":"completed","seen":["bac4cd4608be11e0df170f21","813a96573af8ffbf1514e0af"],"purged":true}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'purged_after_rejection', 'c0ffee000000001cc', 'purged', 1799998440000, NULL, CAST('{"format":1,"life":"1a318448240c0ffee000000001c1","created":1799998440000,"updated":1799998440000,"since":1799998440000,"state":"rejected","seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2","c7fe14c21c781dc57c85f002"],"purged":true}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'half_purged', 'c0ffee000000001d7', 'purging', 1799998380000, NULL, CAST('{"format":1,"life":"1a3184397e0c0ffee000000001d1","created":1799998380000,"updated":1799998380000,"since":1799998380000,"state":"completed","seen":["bac4cd4608be11e0df170f21","813a96573af8ffbf1514e0af"],"purged":true}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'handler_stuck', 'c0ffee000000001ed', 'pending+attention', 1799996580000, NULL, CAST('{"format":1,"life":"1a3182820a0c0ffee000000001e1","created":1799996580000,"updated":1799997480000,"since":1799996580000,"state":"pending","length":13,"types":{"Booked":false,"Charged":true,"Noted":false},"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2","b1c5a64678134bb9c0f7f766"],"running":3,"running_key":"50b89ae6b57330bb174c08d2","attempts":5,"harmless_attempts":5,"setback":[["Closed","closed"],1799996580000,5,1799997496000,true],"setback_attempt":5,"inbox":[[1799996580000,5,"Noted"]],"value":19.9,"steps_changed":false}
{"price":"19.90","notes":0}
[5,null]
{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"received","key":"b1c5a64678134bb9c0f7f766","name":"Noted","at":1799996580000,"writer":"c0ffee000000001e"}
{"rental":"handler_stuck"}
[6,null]
{"kind":"resumed","of":3,"at":1799996580000,"writer":"c0ffee000000001e"}
null
[7,null]
{"kind":"setback","of":3,"error":["Closed","closed"],"at":1799996580000,"writer":"c0ffee000000001e"}
null
[8,null]
{"kind":"resumed","of":3,"at":1799996880000,"writer":"c0ffee000000001e"}
null
[9,null]
{"kind":"setback","of":3,"error":["Closed","closed"],"at":1799996880000,"writer":"c0ffee000000001e"}
null
[10,null]
{"kind":"resumed","of":3,"at":1799997180000,"writer":"c0ffee000000001e"}
null
[11,null]
{"kind":"setback","of":3,"error":["Closed","closed"],"at":1799997180000,"writer":"c0ffee000000001e"}
null
[12,null]
{"kind":"resumed","of":3,"at":1799997480000,"writer":"c0ffee000000001e"}
null
[13,null]
{"kind":"setback","of":3,"error":["Closed","closed"],"at":1799997480000,"writer":"c0ffee000000001e"}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'hook_stuck', 'c0ffee000000001fe', 'completed+attention', 1799994780000, NULL, CAST('{"format":1,"life":"1a3180ca960c0ffee000000001f1","created":1799994780000,"updated":1799995740000,"since":1799994780000,"state":"completed","length":10,"types":{"Booked":false,"Returned":false},"seen":["bac4cd4608be11e0df170f21","813a96573af8ffbf1514e0af"],"hooks":[[5,"on_completed",5,[["ValueError","no such template"],1799994780000,5,1799995756000,true],false]],"value":19.9}
{"price":"19.90","notes":0}
[3,null]
{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Returned","at":1799994780000,"writer":"c0ffee000000001f"}
{"rental":"hook_stuck"}
[4,null]
{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799994780000,"writer":"c0ffee000000001f"}
null
[5,null]
{"message_id":"m2","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_completed","at":1799994780000,"writer":"c0ffee000000001f"}
null
[6,null]
{"kind":"setback","of":5,"error":["ValueError","no such template"],"at":1799994780000,"writer":"c0ffee000000001f"}
null
[7,null]
{"kind":"setback","of":5,"error":["ValueError","no such template"],"at":1799995020000,"writer":"c0ffee000000001f"}
null
[8,null]
{"kind":"setback","of":5,"error":["ValueError","no such template"],"at":1799995260000,"writer":"c0ffee000000001f"}
null
[9,null]
{"kind":"setback","of":5,"error":["ValueError","no such template"],"at":1799995500000,"writer":"c0ffee000000001f"}
null
[10,null]
{"kind":"setback","of":5,"error":["ValueError","no such template"],"at":1799995740000,"writer":"c0ffee000000001f"}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'outbox_stuck', 'c0ffee0000000020e', 'pending+attention', 1799992980000, 1799993972000, CAST('{"format":1,"life":"1a317f13220c0ffee00000000201","created":1799992980000,"updated":1799993940000,"since":1799992980000,"state":"pending","length":8,"types":{"Booked":false},"seen":["bac4cd4608be11e0df170f21"],"outbox":[3,5,1799993972000,null,[["TransientError","down"],1799992980000,6,1799993972000,true],[4]],"value":19.9}
{"price":"19.90","notes":0}' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'undo_exhausted', 'c0ffee000000002131', 'compensation_failed+attention', 1799992380000, NULL, CAST('{"format":1,"life":"1a317d5bae0c0ffee00000000211","created":1799991180000,"updated":1799992380000,"since":1799992380000,"state":"compensation_failed","length":50,"types":{"Booked":false,"Charged":true,"Cancelled":false},"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2","c7fe14c21c781dc57c85f002"],"error":["SagaRejected","cancelled"],"failed":5,"rejected_at":1799991180000,"undo_due":null,"value":19.9,"cases":[["undo_failed",3,"Charged",["ValueError","bad request"]]]}
{"price":"19.90","notes":0}
[38,null]
{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799992080000,"at":1799992020000,"writer":"c0ffee0000000021"}
null
[39,null]
{"kind":"undo_started","of":3,"service":"payments","at":1799992080000,"writer":"c0ffee0000000021"}
null
[40,null]
{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799992140000,"at":1799992080000,"writer":"c0ffee0000000021"}
null
[41,null]
{"kind":"undo_started","of":3,"service":"payments","at":1799992140000,"writer":"c0ffee0000000021"}
null
[42,null]
{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799992200000,"at":1799992140000,"writer":"c0ffee0000000021"}
null
[43,null]
{"kind":"undo_started","of":3,"service":"payments","at":1799992200000,"writer":"c0ffee0000000021"}
null
[44,null]
{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799992260000,"at":1799992200000,"writer":"c0ffee0000000021"}
null
[45,null]
{"kind":"undo_started","of":3,"service":"payments","at":1799992260000,"writer":"c0ffee0000000021"}
null
[46,null]
{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799992320000,"at":1799992260000,"writer":"c0ffee0000000021"}
null
[47,null]
{"kind":"undo_started","of":3,"service":"payments","at":1799992320000,"writer":"c0ffee0000000021"}
null
[48,null]
{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799992380000,"at":1799992320000,"writer":"c0ffee0000000021"}
null
[49,null]
{"kind":"undo_started","of":3,"service":"payments","at":1799992380000,"writer":"c0ffee0000000021"}
null
[50,null]
{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"compensation":"manual_resolution_required","reason":"undo_failed","at":1799992380000,"writer":"c0ffee0000000021"}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'unconfirmed', 'c0ffee0000000022a', 'compensation_failed+attention', 1799904780000, NULL, CAST('{"format":1,"life":"1a2eea2dae0c0ffee00000000221","created":1799299980000,"updated":1799904780000,"since":1799904780000,"state":"compensation_failed","length":11,"types":{"Booked":false,"Deposited":true,"Cancelled":false},"seen":["bac4cd4608be11e0df170f21","10f3274bf45313c62b8606c2","c7fe14c21c781dc57c85f002"],"error":["SagaRejected","cancelled"],"failed":5,"rejected_at":1799299980000,"undo_due":null,"value":19.9,"cases":[["undo_unconfirmed",3,"Deposited",["TimeoutError","repay_deposit was not confirmed by its deadline"]]]}
{"price":"19.90","notes":0}
[5,null]
{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"started","name":"Cancelled","at":1799299980000,"writer":"c0ffee0000000022"}
{"rental":"unconfirmed"}
[6,null]
{"kind":"ended","of":5,"status":"failed","error":["SagaRejected","cancelled"],"proof":"declined","at":1799299980000,"writer":"c0ffee0000000022"}
null
[7,null]
{"message_id":"m3","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799299980000,"writer":"c0ffee0000000022"}
null
[8,null]
{"kind":"ended","of":7,"status":"succeeded","at":1799299980000,"writer":"c0ffee0000000022"}
null
[9,null]
{"kind":"undo_started","of":3,"at":1799299980000,"writer":"c0ffee0000000022"}
null
[10,null]
{"kind":"undo_returned","of":3,"due":1799904780000,"at":1799299980000,"writer":"c0ffee0000000022"}
null
[11,null]
{"kind":"undo_decided","of":3,"reason":"undo_unconfirmed","error":["TimeoutError","repay_deposit was not confirmed by its deadline"],"compensation":"manual_resolution_required","at":1799904780000,"writer":"c0ffee0000000022"}
null' AS BLOB));
INSERT INTO chronicle_state VALUES ('default', 'Rental', 'never_started', 'c0ffee00000000233', 'unstarted+attention', 1798608780000, NULL, CAST('{"format":1,"life":"1a2c56ffae0c0ffee00000000231","created":1798608780000,"updated":1799213580000,"since":1798608780000,"length":1,"types":{"Noted":false},"seen":["c5c0e1c848f752550f7d2dcd"],"inbox":[[1798608780000,1,"Noted"]],"start_by":null,"never_started":true}
null
[1,null]
{"message_id":"m1","originator":"desk","metadata":{"branch":"Łódź"},"trace":"trace-1","kind":"received","key":"c5c0e1c848f752550f7d2dcd","name":"Noted","at":1798608780000,"writer":"c0ffee0000000023"}
{"rental":"never_started"}' AS BLOB));
CREATE UNIQUE INDEX chronicle_state_key ON chronicle_state (namespace, saga, saga_id);
CREATE INDEX chronicle_state_label ON chronicle_state (namespace, saga, label, since, saga_id);
CREATE INDEX chronicle_state_wake ON chronicle_state (namespace, saga, wake_at, saga_id)
    WHERE wake_at IS NOT NULL;
CREATE TABLE chronicle_log (
    namespace TEXT NOT NULL, life TEXT NOT NULL, position INTEGER NOT NULL, key TEXT, body BLOB NOT NULL);
CREATE UNIQUE INDEX chronicle_log_position ON chronicle_log (life, namespace, position);
CREATE INDEX chronicle_log_key ON chronicle_log (life, namespace, key) WHERE key IS NOT NULL;
COMMIT;
