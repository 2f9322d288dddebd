"""Says what the release bears out: answers, and the reasons for an item. Every reply here is composed."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from train.conversation.choosing import Choice
from train.conversation.facts import DESCRIPTION, GENRE, YEAR, Condition, Facet, Fact, Years
from train.conversation.listener import Listener
from train.conversation.state import GIVEN, QUESTIONS, Question, Want
from train.conversation.wording import Aspect
from train.recommender.recommender import Item

MOST_VALUES = 6
MOST_SHARED = 2
LIKED_COMPARED = 5
LONGEST_QUOTE = 600  # characters
SHORTEST_VARIANT = 6  # characters


def next_move(choice: Choice) -> str:
    """What the recommender does now: answer, offer, describe, ask, ask_again, decline, welcome, enjoy or goodbye."""
    state = choice.state
    if state.act in QUESTIONS:
        return "answer"
    if state.act == "goodbye":
        return "goodbye"
    if (
        state.act == "thanks"
        and (state.named or state.is_grateful)
        and not (state.is_news and not state.offered)
    ):
        return "welcome" if state.is_grateful else "enjoy"
    if state.act == "unseen" and state.offered:
        return "describe"
    if state.act == "off_topic" and not state.is_news:
        return "decline"
    if not (state.wants or state.opinions or state.offered or state.has_unread_wish):
        # Asked once, a seeker who still gives nothing to go on gets what most people like.
        return "ask" if not state.prompts else "ask_again" if state.act == "greet" else "offer"
    is_idle = state.act in ("other", "greet", "yes") and not state.is_news and state.prompts
    return "ask_again" if is_idle else "offer"


class Composer:
    """With `marks`, items are written as `@id`. Without `quotes`, no description and no unknown word is repeated."""

    def __init__(self, listener: Listener, choice: Choice, marks: bool = False, quotes: bool = True) -> None:
        self.facts, self.wording = listener.facts, listener.wording
        self.choice, self.state, self.marks, self.quotes = choice, choice.state, marks, quotes
        self.names: set[str] = set()  # the titles and values written so far

    def say(self, key: str, **values: object) -> str:
        return self.wording.say(key, self.state.prompts, **values)

    def join(self, *sentences: str) -> str:
        return self.facts.language.separator.join(filter(None, sentences))

    def reply(self, move: str) -> tuple[str, list[Item]]:
        """The text of a move, and the items that it recommends. Questions are answered first, whatever the move."""
        answers = list(dict.fromkeys(map(self.answer, self.state.questions[:MOST_VALUES])))
        if self.state.stranger and self.quotes:
            answers.append(self.say("unknown_title", value=self.state.stranger))
        items = self.choice.items[: None if self.state.wants_several else 1] if move == "offer" else []
        if move == "offer":
            answers.append(self.offer([self.facts.catalogue.index[item.id] for item in items]))
        elif move == "describe" and self.state.focus is not None:
            answers.append(self.describe(self.state.focus))
        elif move != "answer":
            answers.append(self.say(move))
        return self.join(*answers), items

    def is_plain_offer(self) -> bool:
        """Whether one item is to be offered, with no want to account for and no question to answer."""
        state = self.state
        needs_more = state.wants or state.questions or state.wants_several or state.has_unread_wish
        return bool(self.choice.items) and not needs_more

    def without_names(self, text: str) -> str:
        """For the guard, which would take a title or a surname for the bot's own words."""
        for name in sorted(self.names, key=lambda name: (-len(name), name)):
            text = text.replace(name, "this one")
        return text

    def offer(self, items: list[int]) -> str:
        if not items:
            return self.say("nothing_left")
        loosened = [self.want(want) for want in self.choice.loosened]
        sentences = [self.say("loosened", wants=self.wording.listing(loosened))] if loosened else []
        if self.state.has_unread_wish:
            sentences.append(self.say("unread_wish"))
        sentences.append(self.say("offer", item=self.wording.listing(list(map(self.title, items)), "or")))
        if len(items) == 1:
            sentences.append(self._fitting(self.met(items[0])) or self._likeness(items[0]))
        elif kept := [want for want in self.state.wants if want.met_by(self.facts)[items].all()]:
            sentences.append(self.say("all_fit", wants=self.say("pause").join(map(self.want, kept))))
        return self.join(*sentences)

    def answer(self, question: Question) -> str:
        item = question.item
        if question.act == "personal":
            return self.say("no_experience")
        if item is None:
            return self.say("unknown_item" if question.is_stranger else "which_item")
        if question.act == "why":
            return self._why(item)
        if question.conditions:
            return self.join(
                *(self._confirm(item, condition) for condition in question.conditions[:MOST_VALUES])
            )
        if question.aspect and not any(question.roles):
            return self._on_aspect(item, question.aspect)
        if question.act == "about" and not any(question.roles):
            return self.describe(item)
        answers = dict.fromkeys(self._tell(item, roles) for roles in question.roles)
        return self.join(*answers) or self.say("unknown_fact", item=self.title(item))

    def describe(self, item: int) -> str:
        if quoted := self._quote(self._sentences(item)):
            return self.say("description", item=self.title(item), text=quoted)
        known = self._telling(self.facts.of(item), MOST_VALUES)
        listed = self.say("known", facts=self.say("pause").join(known)) if known else ""
        return self.join(self.say("no_description", item=self.title(item)), listed)

    def met(self, item: int) -> list[str]:
        """The wants that an item meets, in words."""
        met = []
        for want in self.state.wants:
            if want.stance != "refusal":
                had = [condition for condition in want.conditions if self.facts.having(condition)[item]]
                met += [self._phrase(self._as_had(item, condition)) for condition in had[:MOST_SHARED]]
                if want.stance == "demand" and not had and want not in self.choice.loosened:
                    reputed = [
                        condition for condition in want.conditions if self.facts.reputed(condition)[item]
                    ]
                    met += [self.say("reputed", want=self._phrase(condition)) for condition in reputed[:1]]
            elif want.met_by(self.facts)[item]:
                met.append(self.want(want))
        return list(dict.fromkeys(met))

    def fits(self, item: int) -> list[str]:
        return self.met(item) + list(filter(None, [self._likeness(item)]))

    def want(self, want: Want) -> str:
        phrases = [self._phrase(condition) for condition in want.conditions]
        if want.stance == "refusal":
            first = want.conditions[0]
            if isinstance(first, Facet) and not first.is_kind:
                form = "no_topic" if first.roles == (DESCRIPTION,) else "without"
                return self.say(form, value=first.label if self.quotes else "…")
            named = [c.label if isinstance(c, Facet) else self._phrase(c) for c in want.conditions]
            return self.say("refused", want=self.facts.language.separator.join(named))
        return self.wording.listing(phrases, "or")

    def title(self, item: int) -> str:
        catalogue = self.facts.catalogue
        self.names.update([catalogue.titles[item], catalogue.names[item]])
        return f"@{catalogue.ids[item]}" if self.marks else self.say("title", title=catalogue.titles[item])

    def state_as_data(self) -> dict[str, Any]:
        catalogue, state = self.facts.catalogue, self.state
        lists = {"liked": state.liked, "disliked": state.disliked, "seen": list(state.seen)}
        items = {
            name: [{"id": catalogue.ids[item], "title": catalogue.titles[item]} for item in found]
            for name, found in lists.items()
        }
        return {
            "state": {"wants": list(map(self._want_as_data, state.wants)), **items},
            "loosened": list(map(self._want_as_data, self.choice.loosened)),
        }

    def facts_as_data(self, item: int) -> dict[str, Any]:
        facts: dict[str, Any] = {}
        for fact in self.facts.of(item):
            facts.setdefault(self.facts.name_of(fact.role), []).append(fact.value)
        return facts | {
            YEAR: int(self.facts.years[item]) or None,
            DESCRIPTION: self.facts.description(item) or None,
        }

    def _want_as_data(self, want: Want) -> dict[str, Any]:
        conditions = [
            {"years": list(c)}
            if isinstance(c, Years)
            else {"relation": self.facts.name_of(c.roles[0]), "value": c.label}
            for c in want.conditions
        ]
        spoken_id = None if want.turn == GIVEN else want.id
        return {"id": spoken_id, "stance": want.stance, "text": self.want(want), "conditions": conditions}

    def _as_had(self, item: int, condition: Condition) -> Condition:
        """The condition in the very form in which the item meets it: its own year, the role that a person has in it."""
        if isinstance(condition, Years):
            return Years(year := int(self.facts.years[item]), year)
        own = {fact.role for fact in self.facts.of(item) if fact.key == condition.key}
        roles = tuple(role for role in condition.roles if role in own)
        # Under none of its roles, a kind was found in the description.
        return condition._replace(roles=roles or ((GENRE,) if condition.is_kind else condition.roles))

    def _phrase(self, condition: Condition) -> str:
        if isinstance(condition, Years):
            first, last = condition
            form = "year" if first == last else "years" if first and last else "since" if first else "until"
            return self.say(form, first=first, last=last)
        role = condition.roles[0]
        if role == DESCRIPTION:
            return self.say("topic", value=condition.label if self.quotes else "…")
        self.names.add(condition.label)
        if condition.is_switch:
            return condition.label
        known = self.wording.roles.get(role)
        template = (known and known.phrase) or self.wording.replies["phrase"][0]
        return template.format(value=condition.label, relation=self.facts.name_of(role))

    def _likeness(self, item: int) -> str:
        """What the item shares with the liked item that is most like it."""
        if not self._liked:
            return ""
        own = self.facts.of(item)
        most_shared = {
            liked: facts.intersection(own) for liked, facts in self._liked.items() if liked != item
        }
        liked = max(most_shared, key=lambda liked: len(most_shared[liked]), default=item)
        shared = self._telling(most_shared.get(liked, ()), MOST_SHARED)
        return (
            self.say("likeness", liked=self.title(liked), facts=self.say("pause").join(shared))
            if shared
            else ""
        )

    @cached_property
    def _liked(self) -> dict[int, set[Fact]]:
        latest = self.state.liked[: -LIKED_COMPARED - 1 : -1]
        return {item: {fact for fact in self.facts.of(item) if fact.role in self._order} for item in latest}

    @cached_property
    def _order(self) -> dict[str, int]:
        """The roles that are worth giving as a reason, most telling first."""
        return {role: at for at, (role, said) in enumerate(self.wording.roles.items()) if said.phrase}

    def _telling(self, facts: Iterable[Fact], most: int) -> list[str]:
        ranked = sorted((self._order[fact.role], fact) for fact in facts if fact.role in self._order)
        distinct = self._each_once(fact for _, fact in ranked)
        return [self._phrase(Facet(fact.key, fact.value, (fact.role,))) for fact in distinct[:most]]

    def _each_once(self, facts: Iterable[Fact]) -> list[Fact]:
        """Without a name that came before, in another role or form: "the Grimms" after "the Grimm Brothers"."""
        kept: dict[str, Fact] = {}
        for fact in facts:
            stem = min(map(fact.key.removesuffix, self.wording.endings), key=len)
            pairs = (sorted((stem, other), key=len) for other in kept)
            is_variant = any(
                len(short) >= SHORTEST_VARIANT and long.startswith(short) for short, long in pairs
            )
            if fact.key in self.facts.kinds or not is_variant:
                kept.setdefault(stem if len(stem) >= SHORTEST_VARIANT else fact.key, fact)
        return list(kept.values())

    def _fitting(self, met: list[str]) -> str:
        return self.say("fits", wants=self.say("pause").join(met)) if met else ""

    def _why(self, item: int) -> str:
        reasons = self.join(self._fitting(self.met(item)), self._likeness(item))
        return self.join(self.say("why" if reasons else "no_reason", item=self.title(item)), reasons)

    def _confirm(self, item: int, condition: Condition) -> str:
        """A list may be incomplete, so what it lacks is "not listed", never denied."""
        if isinstance(condition, Years):
            return self._tell(item, (YEAR,))
        if self.facts.having(condition)[item]:
            return self.say(
                "confirmed", item=self.title(item), fact=self._phrase(self._as_had(item, condition))
            )
        listed = self._state(item, condition.roles[0])
        denial = "not_listed" if listed else "unconfirmed"
        return self.join(self.say(denial, item=self.title(item), fact=self._phrase(condition)), listed)

    def _tell(self, item: int, roles: tuple[str, ...]) -> str:
        """The first of the roles that the item has, else the description's sentence on it, else that it is unknown."""
        for role in roles:
            if stated := self._state(item, role):
                return stated
        cues = [
            word
            for role in roles
            if role in self.wording.roles
            for word in self.wording.roles[role].stated_by
        ]
        return self._sentence_with(item, cues) or self.say("unknown_fact", item=self.title(item))

    def _on_aspect(self, item: int, aspect: Aspect) -> str:
        """The description's sentence on it. Failing that, it is unknown, but the genres or the plot may help."""
        if stated := self._sentence_with(item, aspect.stated_by):
            return stated
        nearest = ""
        if aspect.nearest == GENRE:
            nearest = self._state(item, GENRE)
        if aspect.nearest and not nearest and self._quote(self._sentences(item)):
            nearest = self.describe(item)
        if nearest:
            return self.join(self.say("unsure"), nearest)
        return self.say("unknown_fact", item=self.title(item))

    def _sentence_with(self, item: int, cues: list[str]) -> str:
        quoted = self._quote([text for text in self._sentences(item) if any(cue in text for cue in cues)][:1])
        return self.say("description", item=self.title(item), text=quoted) if quoted else ""

    def _state(self, item: int, role: str) -> str:
        if role == YEAR:
            values = [str(year)] if (year := self.facts.years[item]) else []
        else:
            facts, description = (
                [f for f in self.facts.of(item) if f.role == role],
                self.facts.description(item),
            )
            # The description names the leads first. Failing that, the best known come first.
            facts.sort(
                key=lambda fact: (len(description.partition(fact.value)[0]), -self.facts.uses(fact.key))
            )
            values = [fact.value for fact in self._each_once(facts)]
        if not values:
            return ""
        self.names.update(values)
        shown = values[:MOST_VALUES] + [self.say("others")] * (len(values) > MOST_VALUES)
        known = self.wording.roles.get(role)
        template = (known and known.sentence) or self.wording.replies["sentence"][0]
        return template.format(
            item=self.title(item), values=self.wording.listing(shown), relation=self.facts.name_of(role)
        )

    def _sentences(self, item: int) -> list[str]:
        return self.wording.sentence_end.split(self.facts.description(item)) if self.quotes else []

    def _quote(self, sentences: list[str]) -> str:
        quoted = sentences[0][:LONGEST_QUOTE] if sentences else ""
        for sentence in sentences[1:]:
            if len(quoted) + len(sentence) > LONGEST_QUOTE:
                break
            quoted = self.join(quoted, sentence)
        return quoted
