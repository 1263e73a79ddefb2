BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('1');
CREATE TABLE cells (
	trait TEXT NOT NULL, 
	item TEXT NOT NULL, 
	lot BIGINT NOT NULL, 
	taken INTEGER NOT NULL, 
	counted INTEGER NOT NULL, 
	high_on_right INTEGER NOT NULL, 
	PRIMARY KEY (trait, item)
)
 WITHOUT ROWID

;
INSERT INTO "cells" VALUES('kind','face000',155711258,2,1,0);
INSERT INTO "cells" VALUES('kind','face001',1700258457,2,1,0);
CREATE TABLE events (
	id INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	event TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "events" VALUES(1,1800000000.0,'The first rater consented, and the design was frozen.');
CREATE TABLE payments (
	rater_id INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	state TEXT NOT NULL, 
	cents INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (rater_id, kind), 
	FOREIGN KEY(rater_id) REFERENCES raters (id)
);
CREATE TABLE raters (
	id INTEGER NOT NULL, 
	pseudonym TEXT NOT NULL, 
	token TEXT NOT NULL, 
	person TEXT NOT NULL, 
	status TEXT NOT NULL, 
	flags TEXT NOT NULL, 
	recruiter_ids JSON NOT NULL, 
	demographics JSON NOT NULL, 
	preview BOOLEAN NOT NULL, 
	holds BOOLEAN NOT NULL, 
	counts BOOLEAN NOT NULL, 
	erased BOOLEAN NOT NULL, 
	webdriver BOOLEAN NOT NULL, 
	open_trials INTEGER NOT NULL, 
	consented_at DOUBLE NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	finished_at DOUBLE, 
	screening_rho DOUBLE, 
	screening_p DOUBLE, 
	median_rt_ms DOUBLE, 
	code TEXT, 
	exclusion_reason TEXT, 
	screening_distinct INTEGER, 
	screening_passed BOOLEAN, 
	PRIMARY KEY (id), 
	UNIQUE (pseudonym), 
	UNIQUE (token), 
	UNIQUE (person)
);
INSERT INTO "raters" VALUES(1,'rpwjexykjr4','038e21a850aa0e30aadc6295e405d05d81db6c35','ab5d3a215d0cc3952c358b5763e4f6c633d63797ac95efedb131251535cb3189','completed','','{}','{}',0,1,1,0,0,4,1800000000.0,1800000000.0,1800000000.0,NULL,NULL,900.0,'E3TMWTCCPV',NULL,NULL,NULL);
INSERT INTO "raters" VALUES(2,'rka7fjd9a7e','9e89fd0015cb82bf4554778b9830972144a4e5e0','f78a3b8435527a61884ad8dac6a62bb054a347c4432018933fbd16d6a3368244','active','','{}','{}',0,1,0,0,0,4,1800000000.0,1800000000.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE studies (
	id TEXT NOT NULL, 
	state TEXT NOT NULL, 
	design JSON NOT NULL, 
	stopped_traits JSON NOT NULL, 
	launch_design JSON, 
	PRIMARY KEY (id)
);
INSERT INTO "studies" VALUES('b339838560690e4023cef040b8f0b9b89ff7ef36a83686760c0550734bf674a5','open','{"settings": {"title": "First impressions of faces", "traits": ["kind"], "ratings_per_face": 10, "questions": [], "scale": {"kind": "likert", "low": 1, "high": 9, "anchors": ["Not at all", "Extremely"]}, "screening": {"enabled": false, "faces": 20, "alpha": 0.05, "distinct_scores": 3}, "blocks": {"faces": 100, "per_rater": 4, "ask_others": true, "repeats": 0, "attention_checks": 0, "exposure_ms": 0, "lease_minutes": 30.0}, "stopping": {"reliability": 0.0, "minimum_ratings": 5}, "text": {"language": "en", "right_to_left": false, "contact": "", "consent": "In this study you will look at photos of faces and give your first impression of each.\n\nTaking part is voluntary, and you may stop at any time. We store your answers and how long they take, but not your name or your IP address. You can withdraw and have your answers erased with the link at the foot of each page.\n\nBy going on, you confirm that you are 18 or older and that you agree to take part.", "instructions": "You will see a series of faces. Go with your first impression: there are no right or wrong answers, and some faces may appear more than once.\n\nYou can answer with the mouse, by touch or with the keyboard.", "debrief": "This study measures how far people agree in their first impressions of faces. Such impressions are not evidence of what a person is really like.", "question": "How {trait} does this person look?", "others_question": "How {trait} would other people say this person looks?", "choice_question": "Which face looks more {trait}?", "trait_words": {}, "trait_questions": {}, "own_label": "Your impression", "others_label": "What others would say", "check": "To show that you are paying attention, please choose {answer}.", "left": "the left picture", "right": "the right picture", "face": "A face", "rating_keys": "Keyboard: press a number.", "arrow_keys": "Keyboard: arrow keys, then Enter.", "choice_keys": "Keyboard: left or right arrow.", "agree": "I agree to take part", "decline": "I do not agree", "resume": "Continue where you left off", "length": "About {minutes} min", "instructions_title": "How it works", "block_title": "Part {number} of {total}", "block_intro": "In this part, the question is:", "others_intro": "After each face, you will also be asked what other people would say.", "rest": "Take a short break if you like.", "next": "Continue", "progress": "Progress", "questions_title": "About you", "questions_intro": "These questions are optional.", "no_answer": "Prefer not to say", "thanks": "Thank you", "screened_out": "This study needs no more answers from you. You will be paid for the part that you did.", "code": "Your completion code", "back_to_recruiter": "Finish and return", "credit": "Your credit will be granted automatically.", "declined": "Thank you for your time. Nothing has been stored.", "full": "This study has no places at the moment. Thank you for your interest.", "paused": "This study is paused. Please try again later.", "closed": "This study has ended. Thank you for your interest.", "kept_out": "You took part in a related study, so you cannot take part in this one.", "bad_link": "This link is incomplete. Please open the study from your invitation again.", "accept_first": "Accept this task to begin.", "started_elsewhere": "This study has already been started with your link. Please go on in the browser that you started in, or ask the researcher for a link.", "loading": "Loading\u2026", "unsaved": "Your latest answers are not saved yet. Keep this page open: we keep trying.", "problem": "Something went wrong. Please reload the page. If it persists, quote this code:", "needs_script": "This study needs JavaScript.", "withdraw": "Withdraw from the study", "withdraw_warning": "Your answers will be erased for good. If you have a completion code, use it first.", "withdraw_confirm": "Erase my answers", "withdraw_cancel": "Go back", "withdrawn": "You have withdrawn, and your answers have been erased."}}, "stimuli": "b96ac98d7cd3dce3d38bde8e6873a75b43231b4b62f3e2f2f972cd5b20005034"}','[]','{"settings": {"title": "First impressions of faces", "traits": ["kind"], "ratings_per_face": 10, "questions": [], "scale": {"kind": "likert", "low": 1, "high": 9, "anchors": ["Not at all", "Extremely"]}, "screening": {"enabled": false, "faces": 20, "alpha": 0.05, "distinct_scores": 3}, "blocks": {"faces": 100, "per_rater": 4, "ask_others": true, "repeats": 0, "attention_checks": 0, "exposure_ms": 0, "lease_minutes": 30.0}, "stopping": {"reliability": 0.0, "minimum_ratings": 5}, "text": {"language": "en", "right_to_left": false, "contact": "", "consent": "In this study you will look at photos of faces and give your first impression of each.\n\nTaking part is voluntary, and you may stop at any time. We store your answers and how long they take, but not your name or your IP address. You can withdraw and have your answers erased with the link at the foot of each page.\n\nBy going on, you confirm that you are 18 or older and that you agree to take part.", "instructions": "You will see a series of faces. Go with your first impression: there are no right or wrong answers, and some faces may appear more than once.\n\nYou can answer with the mouse, by touch or with the keyboard.", "debrief": "This study measures how far people agree in their first impressions of faces. Such impressions are not evidence of what a person is really like.", "question": "How {trait} does this person look?", "others_question": "How {trait} would other people say this person looks?", "choice_question": "Which face looks more {trait}?", "trait_words": {}, "trait_questions": {}, "own_label": "Your impression", "others_label": "What others would say", "check": "To show that you are paying attention, please choose {answer}.", "left": "the left picture", "right": "the right picture", "face": "A face", "rating_keys": "Keyboard: press a number.", "arrow_keys": "Keyboard: arrow keys, then Enter.", "choice_keys": "Keyboard: left or right arrow.", "agree": "I agree to take part", "decline": "I do not agree", "resume": "Continue where you left off", "length": "About {minutes} min", "instructions_title": "How it works", "block_title": "Part {number} of {total}", "block_intro": "In this part, the question is:", "others_intro": "After each face, you will also be asked what other people would say.", "rest": "Take a short break if you like.", "next": "Continue", "progress": "Progress", "questions_title": "About you", "questions_intro": "These questions are optional.", "no_answer": "Prefer not to say", "thanks": "Thank you", "screened_out": "This study needs no more answers from you. You will be paid for the part that you did.", "code": "Your completion code", "back_to_recruiter": "Finish and return", "credit": "Your credit will be granted automatically.", "declined": "Thank you for your time. Nothing has been stored.", "full": "This study has no places at the moment. Thank you for your interest.", "paused": "This study is paused. Please try again later.", "closed": "This study has ended. Thank you for your interest.", "kept_out": "You took part in a related study, so you cannot take part in this one.", "bad_link": "This link is incomplete. Please open the study from your invitation again.", "accept_first": "Accept this task to begin.", "started_elsewhere": "This study has already been started with your link. Please go on in the browser that you started in, or ask the researcher for a link.", "loading": "Loading\u2026", "unsaved": "Your latest answers are not saved yet. Keep this page open: we keep trying.", "problem": "Something went wrong. Please reload the page. If it persists, quote this code:", "needs_script": "This study needs JavaScript.", "withdraw": "Withdraw from the study", "withdraw_warning": "Your answers will be erased for good. If you have a completion code, use it first.", "withdraw_confirm": "Erase my answers", "withdraw_cancel": "Go back", "withdrawn": "You have withdrawn, and your answers have been erased."}}, "stimuli": "b96ac98d7cd3dce3d38bde8e6873a75b43231b4b62f3e2f2f972cd5b20005034"}');
CREATE TABLE trials (
	rater_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	block INTEGER NOT NULL, 
	repeat INTEGER NOT NULL, 
	phase TEXT NOT NULL, 
	question TEXT NOT NULL, 
	trait TEXT NOT NULL, 
	item TEXT, 
	expected INTEGER, 
	value INTEGER, 
	rt_ms INTEGER, 
	lost_focus BOOLEAN, 
	PRIMARY KEY (rater_id, position), 
	FOREIGN KEY(rater_id) REFERENCES raters (id)
)
 WITHOUT ROWID

;
INSERT INTO "trials" VALUES(1,0,0,0,'rating','own','kind','face001',NULL,2,900,0);
INSERT INTO "trials" VALUES(1,1,0,0,'rating','others','kind','face001',NULL,2,900,0);
INSERT INTO "trials" VALUES(1,2,0,0,'rating','own','kind','face000',NULL,1,900,0);
INSERT INTO "trials" VALUES(1,3,0,0,'rating','others','kind','face000',NULL,1,900,0);
INSERT INTO "trials" VALUES(2,0,0,0,'rating','own','kind','face001',NULL,2,900,0);
INSERT INTO "trials" VALUES(2,1,0,0,'rating','others','kind','face001',NULL,NULL,NULL,NULL);
INSERT INTO "trials" VALUES(2,2,0,0,'rating','own','kind','face000',NULL,NULL,NULL,NULL);
INSERT INTO "trials" VALUES(2,3,0,0,'rating','others','kind','face000',NULL,NULL,NULL,NULL);
CREATE INDEX raters_by_status ON raters (status);
CREATE INDEX cells_by_need ON cells (trait, taken, lot);
COMMIT;
