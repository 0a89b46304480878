package files

import (
	"bufio"
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
)

const sniffBytes = 8 << 10

func (s *Server) read(ctx context.Context, g *guard, args arguments) (*mcp.CallToolResult, error) {
	t, err := s.locate(g, args.text("path"))
	if err != nil {
		return nil, err
	}
	file, err := s.open(t)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	reader := bufio.NewReaderSize(file, 64<<10)
	head, _ := reader.Peek(sniffBytes) // a fault shows again in the read that follows
	mime := http.DetectContentType(head)
	image := isBinary(head) && slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mime)
	switch {
	case image && t.info.Size() > maxImageBytes:
		return textf("%s is an image of %s; the limit for showing one is %s.", t.name, size(t.info.Size()), size(maxImageBytes)), nil
	case image:
		data, err := io.ReadAll(io.LimitReader(reader, maxImageBytes))
		about := fmt.Sprintf("%s is an image of %s.", t.name, size(t.info.Size()))
		return mcp.NewToolResultImage(about, base64.StdEncoding.EncodeToString(data), mime), failure(t.name, err)
	case isBinary(head):
		return textf("%s is a binary file of %s.", t.name, size(t.info.Size())), nil
	}
	text, err := readLines(ctx, reader, args.number("offset", 1), args.number("limit", math.MaxInt32))
	return mcp.NewToolResultText(strings.ToValidUTF8(text, "\uFFFD")), failure(t.name, err)
}

// readLines holds only what it returns, so a log of any size can be paged through.
func readLines(ctx context.Context, reader *bufio.Reader, first, limit int) (string, error) {
	var out []byte
	for line := 1; line-first < limit; {
		piece, err := reader.ReadSlice('\n')
		if line >= first {
			out = append(out, piece...)
		}
		switch {
		case len(out) > maxReadBytes && line == first:
			return fmt.Sprintf("%s\n[Line %d is cut at the limit of %s. Read on with offset %d.]", out[:maxReadBytes], line, size(maxReadBytes), line+1), nil
		case len(out) > maxReadBytes:
			out = out[:bytes.LastIndexByte(out[:maxReadBytes], '\n')+1]
			return fmt.Sprintf("%s[Cut at the limit of %s. Read on with offset %d.]", out, size(maxReadBytes), line), nil
		case errors.Is(err, io.EOF) && len(out) == 0 && first > 1:
			return "", fmt.Errorf("the file ends before line %d; use a lower offset", first)
		case errors.Is(err, io.EOF):
			return string(out), nil
		case ctx.Err() != nil:
			return "", ctx.Err()
		case err == nil:
			line++
		case !errors.Is(err, bufio.ErrBufferFull):
			return "", err
		}
	}
	return string(out), nil
}

// load returns a whole file.
func (s *Server) load(t target) ([]byte, error) {
	if n := s.supposed.find(t.path); n.entry != nil {
		return n.Data, t.checkRegular()
	}
	file, err := s.open(t)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if t.info.Size() <= maxFileBytes {
		// The file may have grown since its size was taken.
		if data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1)); len(data) <= maxFileBytes {
			return data, failure(t.name, err)
		}
	}
	return nil, fmt.Errorf("%s is over the limit of %s for this tool", t.name, size(maxFileBytes))
}

func isBinary(data []byte) bool { return bytes.IndexByte(data[:min(len(data), sniffBytes)], 0) >= 0 }

func textf(format string, args ...any) *mcp.CallToolResult {
	return mcp.NewToolResultText(fmt.Sprintf(format, args...))
}
