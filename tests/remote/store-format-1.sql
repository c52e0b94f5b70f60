-- A store of format 1, filled from the Shelf of toy.py. Later releases must go on reading it.
PRAGMA application_id = 1163021892;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE entries (
    id INTEGER PRIMARY KEY, world INTEGER NOT NULL, parent INTEGER NOT NULL, step BLOB NOT NULL, outcome BLOB,
    UNIQUE (world, parent, step)
);
INSERT INTO "entries" VALUES(1,1,0,CAST('"{\"op\":\"validate\",\"world\":null}"' AS BLOB),CAST('[null,null,null,null]' AS BLOB));
INSERT INTO "entries" VALUES(2,1,0,CAST('["put",["a"],[]]' AS BLOB),NULL);
INSERT INTO "entries" VALUES(3,1,2,CAST('["put",["b"],[]]' AS BLOB),NULL);
INSERT INTO "entries" VALUES(4,1,3,CAST('[false,true]' AS BLOB),CAST('[null,null,null,"ab"]' AS BLOB));
INSERT INTO "entries" VALUES(5,1,2,CAST('["put",["a"],[]]' AS BLOB),CAST('[1,"a is already there",null,null]' AS BLOB));
CREATE TABLE notes (name TEXT PRIMARY KEY, value BLOB NOT NULL);
INSERT INTO "notes" VALUES('info',CAST('{"name":"Shelf","fingerprint":"shelf 1","capabilities":["observations"],"grammar":{"arities":{"Put":1},"synonyms":{},"object_names":false},"catalogue":["a","b","c","d","e","f","g","h"],"traits":{},"judges":true}' AS BLOB));
INSERT INTO "notes" VALUES('counts',CAST('{"hits":0,"shared":0,"misses":2,"seconds":0.008539530999996714,"resets":2,"commands":4,"rechecks":0,"mismatches":0,"evicted":0}' AS BLOB));
CREATE TABLE worlds (
    id INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL, key TEXT NOT NULL, used REAL NOT NULL, UNIQUE (fingerprint, key)
);
INSERT INTO "worlds" VALUES(1,'shelf 1','0fc3b09a30484c6cc92d6701a1722e76cf5bae0f8af1e996cff55dfc1afe874c',1.79906284615393185612e+09);
CREATE INDEX worlds_by_use ON worlds (used);
CREATE INDEX entries_by_age ON entries (world);
COMMIT;
