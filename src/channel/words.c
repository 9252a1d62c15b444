#include "channel/words.h"

#include <stdio.h>

#include "crypto/sha256/hkdf.h"

void sv_words_commit(uint8_t commitment[static 32], const uint8_t opening[static 32])
{
	static const char label[] = "svoice 1 commitment";
	struct sv_sha256 hash;

	sv_sha256_init(&hash);
	sv_sha256_update(&hash, label, sizeof label - 1);
	sv_sha256_update(&hash, opening, 32);
	sv_sha256_final(&hash, commitment);
}

void sv_words_derive(char words[static SV_WORDS_SIZE], const uint8_t handshake_hash[static 32],
                     const uint8_t opening[static 32])
{
	static const char label[] = "svoice 1 words";
	uint8_t picks[SV_WORD_COUNT];

	sv_hkdf(picks, sizeof picks, handshake_hash, 32, opening, 32, label, sizeof label - 1);
	snprintf(words, (size_t)SV_WORDS_SIZE, "%s %s %s %s", sv_word_list[picks[0]],
	         sv_word_list[picks[1]], sv_word_list[picks[2]], sv_word_list[picks[3]]);
}

/* Everyday English words of two syllables or more. Any two differ in their first four letters,
 * and by four edits or more both in spelling and in the phonemes that eSpeak NG gives them. */
const char *const sv_word_list[256] = {
	"accordion",  "albatross",  "alphabet",   "ambulance",  "antelope",   "apricot",
	"aquarium",   "architect",  "armchair",   "asparagus",  "astronaut",  "athlete",
	"autumn",     "avalanche",  "avocado",    "backpack",   "badger",     "barbecue",
	"baseball",   "bathtub",    "beehive",    "bicycle",    "biscuit",    "blanket",
	"blizzard",   "blossom",    "blueberry",  "bonfire",    "bookshelf",  "boomerang",
	"bracelet",   "breakfast",  "broccoli",   "buffalo",    "bulldozer",  "butterfly",
	"cabbage",    "camera",     "captain",    "cardboard",  "carnival",   "cathedral",
	"champion",   "chestnut",   "chipmunk",   "chocolate",  "citizen",    "clarinet",
	"classroom",  "coconut",    "computer",   "crayon",     "cricket",    "crocodile",
	"cucumber",   "cupcake",    "cylinder",   "daffodil",   "denim",      "dictionary",
	"dinosaur",   "dolphin",    "domino",     "donkey",     "doorbell",   "dragonfly",
	"driftwood",  "drumstick",  "duckling",   "earthquake", "eclipse",    "eggplant",
	"emerald",    "equator",    "escalator",  "evening",    "factory",    "falcon",
	"family",     "farmhouse",  "festival",   "firework",   "fisherman",  "flamingo",
	"flashlight", "forest",     "furniture",  "galaxy",     "garlic",     "geography",
	"giraffe",    "glacier",    "goldfish",   "gondola",    "grapefruit", "gravity",
	"greenhouse", "gymnast",    "hairbrush",  "hamburger",  "hammock",    "harmonica",
	"hazelnut",   "hedgehog",   "helicopter", "helmet",     "hexagon",    "hippo",
	"holiday",    "horizon",    "horseshoe",  "hospital",   "hurricane",  "iceberg",
	"igloo",      "iguana",     "insect",     "internet",   "ivory",      "jaguar",
	"journey",    "jukebox",    "jungle",     "jupiter",    "kangaroo",   "ketchup",
	"kingdom",    "kiwi",       "koala",      "laboratory", "landscape",  "lantern",
	"laptop",     "laundry",    "lavender",   "lemonade",   "library",    "lifeguard",
	"limousine",  "lipstick",   "lobster",    "locksmith",  "lollipop",   "macaroni",
	"magazine",   "magician",   "magnet",     "marathon",   "mechanic",   "medicine",
	"melody",     "microscope", "molecule",   "monument",   "moonlight",  "mosquito",
	"motorbike",  "museum",     "mushroom",   "newspaper",  "noodle",     "nutmeg",
	"oatmeal",    "ocean",      "octopus",    "orchestra",  "origami",    "ostrich",
	"oxygen",     "panda",      "paperclip",  "paprika",    "parachute",  "passport",
	"peacock",    "pedestal",   "penguin",    "peppermint", "perfume",    "photograph",
	"pineapple",  "playground", "porcupine",  "postcard",   "potato",     "pretzel",
	"princess",   "propeller",  "pumpkin",    "pyramid",    "radio",      "railway",
	"rectangle",  "restaurant", "riverbank",  "robot",      "rosemary",   "sailboat",
	"sandwich",   "sardine",    "satellite",  "saxophone",  "sculpture",  "seagull",
	"shoulder",   "skeleton",   "skyscraper", "snowflake",  "spaceship",  "spaghetti",
	"sparrow",    "spinach",    "stadium",    "staircase",  "starfish",   "stopwatch",
	"strawberry", "student",    "submarine",  "sunflower",  "swimmer",    "symphony",
	"tambourine", "telephone",  "temple",     "textbook",   "thumbnail",  "toothpaste",
	"tornado",    "tortoise",   "triangle",   "trombone",   "trophy",     "trumpet",
	"tulip",      "tuxedo",     "typewriter", "ukulele",    "umbrella",   "unicorn",
	"upstairs",   "utensil",    "vegetable",  "vitamin",    "volleyball", "walrus",
	"wardrobe",   "waterfall",  "weekend",    "wildlife",   "windmill",   "woodpecker",
	"workshop",   "wristwatch", "yesterday",  "zebra",
};
