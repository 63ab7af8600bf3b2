package generate

import (
	"math/bits"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/tsalps/tsalps/pipeline"
)

// knownSubreddits name the top ranks. The heat moves among them, so the hottest key always has a familiar name.
const knownSubreddits = `AskReddit funny pics gaming worldnews todayilearned nba politics movies videos
	soccer nfl science aww news Music technology books food space history explainlikeimfive askscience
	Showerthoughts LifeProTips hockey baseball formula1 programming golang linux Android apple DIY gardening
	Fitness travel Cooking photography Art cars anime chess personalfinance dataisbeautiful Futurology
	television Jokes EarthPorn philosophy running boardgames Coffee bicycling camping math Physics europe
	canada australia india Minecraft pokemon cats`

const (
	bodyWords = 5000
	authors   = 200_000
	// Each subreddit has threads open at a time, and they are replaced every threadComments comments of the stream.
	threads        = 16
	threadComments = 1 << 20
	// One comment in deletedShare has lost its author.
	deletedShare = 16
	// firstID makes identifiers as long as Reddit's.
	firstID = 36 * 36 * 36 * 36 * 36 * 36 * 12
)

// comments writes JSON objects with the main fields of a Reddit comment.
type comments struct {
	subreddits, words, authors *keys
	names                      []string
	random                     *rand.PCG
}

func newComments(generator *pipeline.Generator, random *rand.PCG) *comments {
	names := strings.Fields(knownSubreddits)
	return &comments{
		subreddits: newKeys(generator, min(len(names), generator.Keys)),
		words:      newKeys(&pipeline.Generator{Keys: bodyWords, Skew: 1}, 1),
		authors:    newKeys(&pipeline.Generator{Keys: authors, Skew: 0.6}, 1),
		names:      names,
		random:     random,
	}
}

func (c *comments) appendLine(line []byte, index, second int64) []byte {
	subreddit, dice := c.subreddits.draw(c.random.Uint64()), c.random.Uint64()
	line = append(line, `{"id":"`...)
	line = appendID(line, uint64(index))
	line = append(line, `","subreddit":"`...)
	if subreddit < uint64(len(c.names)) {
		line = append(line, c.names[subreddit]...)
	} else {
		line = append(appendWord(line, subreddit), "_talk"...)
	}
	line = append(line, `","author":"`...)
	if dice%deletedShare == 0 {
		line = append(line, "[deleted]"...)
	} else {
		line = appendWord(line, syllables*syllables+c.authors.draw(c.random.Uint64()))
	}
	line = append(line, `","link_id":"t3_`...)
	line = appendID(line, uint64(index/threadComments)<<28+subreddit*threads+dice>>8%threads)
	line = append(line, `","body":"`...)
	line = appendWords(line, c.words, c.random)
	line = append(line, `","score":`...)
	line = strconv.AppendInt(line, score(dice>>16), 10)
	line = append(line, `,"created_utc":`...)
	line = strconv.AppendInt(line, second, 10)
	return append(line, "}\n"...)
}

// appendID is strconv.AppendUint in base 36, with a division by a constant, which is several times faster.
func appendID(line []byte, number uint64) []byte {
	const digits = "0123456789abcdefghijklmnopqrstuvwxyz"
	var id [13]byte
	start := len(id)
	for number += firstID; number > 0; number /= uint64(len(digits)) {
		start--
		id[start] = digits[number%uint64(len(digits))]
	}
	return append(line, id[start:]...)
}

// score is mostly small, at times negative, and has a long tail: each doubling is half as likely.
func score(random uint64) int64 {
	limit := uint64(4) << min(bits.TrailingZeros64(random), 12)
	return int64(random>>16&(limit-1)) - 1
}
