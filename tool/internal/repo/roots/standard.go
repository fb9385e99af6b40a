package roots

import (
	"strings"
	"sync"
)

// IsStandard reports whether an import path belongs to the standard library, or is cgo's "C".
func IsStandard(importPath string) bool {
	top, _, _ := strings.Cut(importPath, "/")
	return top == "C" || standardRoots()[top]
}

// IsStandardMethod reports whether an interface in the standard library has a method of this name and symbol.Arity.
// Without reflection, the library can call no other.
func IsStandardMethod(name, arity string) bool { return standardMethods()[name+"/"+arity] }

func set(words string) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		members := map[string]bool{}
		for word := range strings.FieldsSeq(words) {
			members[word] = true
		}
		return members
	})
}

// TestStandardLibrary keeps these lists current.

var standardRoots = set(`
archive arena bufio builtin bytes cmp compress container context crypto database debug embed encoding errors expvar flag
fmt go hash html image index io iter log maps math mime net os path plugin reflect regexp runtime simd slices sort
strconv strings structs sync syscall testing text time unicode unique unsafe uuid weak
`)

var standardMethods = set(`
Accept/0/2 Add/2/1 Add/4/2 Addr/0/1 AddressSize/0/1 AdjustStream/2/0 AfterFunc/1/1 Align/0/1 Alignof/1/1
AppendBinary/1/2 AppendStackPointer/2/1 AppendText/1/2 AppendUint16/2/1 AppendUint32/2/1 AppendUint64/2/1
ArtifactDir/0/1 As/1/1 AssignableTo/1/1 At/2/1 Attr/2/0 Available/0/1 BaseContext/0/1 Basic/0/1 Begin/0/2 BeginTx/2/2
Bits/0/1 BlockSize/0/1 Bounds/0/1 Bytes/0/1 Bytes/0/2 BytesX/0/2 CanSeq/0/1 CanSeq2/0/1 CancelRequest/1/0 ChanDir/0/1
Chdir/1/0 CheckCorpus/2/1 CheckNamedValue/1/1 Cleanup/1/0 Clone/0/2 Close/0/1 CloseConn/0/1 CloseIdleConnections/0/0
CloseNotify/0/1 CloseStream/1/0 CloseWrite/0/1 ColorIndexAt/2/1 ColorModel/0/1 ColumnConverter/1/1
ColumnTypeDatabaseTypeName/1/1 ColumnTypeLength/1/2 ColumnTypeNullable/1/2 ColumnTypePrecisionScale/1/3
ColumnTypeScanType/1/1 Columns/0/1 Commit/0/1 Common/0/1 Comparable/0/1 Compose/4/1 ConnFromContext/1/1 ConnState/2/0
Connect/1/2 ConnectionState/0/1 ConstantTimeSum/1/1 Context/0/1 Control/1/1 Convert/1/1 ConvertValue/1/2
ConvertibleTo/1/1 Cookies/1/1 CoordinateFuzzing/9/1 Copy/0/1 CrashPath/0/1 CryptBlocks/2/0 Curve/0/1 DataReader/1/2
DataStart/0/2 Deadline/0/2 Decapsulate/1/2 Decompose/1/4 Decrypt/2/0 Decrypt/3/2 Deref/1/2 DeriveKeyPair/1/2
DialClientConn/4/2 DialFromContext/3/2 DisableClientPriority/0/1 DisableCompression/0/1 DisableKeepAlives/0/1
DoKeepAlives/0/1 Done/0/1 Double/1/1 Double/2/2 Draw/4/0 Driver/0/1 ECDH/1/2 Elem/0/1 EnableFullDuplex/0/1 Enabled/2/1
Encapsulate/0/2 Encapsulator/0/1 Encode/1/0 Encrypt/2/0 End/0/1 Equal/1/1 Equal/2/1 Err/0/1 Error/0/1 Error/1/0
ErrorLog/0/1 Errorf/2/0 Eval/1/1 ExactString/0/1 Exec/1/2 Exec/2/2 ExecContext/2/2 ExecContext/3/2
ExpectContinueTimeout/0/1 ExperimentalSupportFormatTag/0/1 Exported/0/1 ExternalRoundTrip/0/1 F/0/0 Fail/0/0 FailNow/0/0
Failed/0/1 Family/0/1 Fatal/1/0 Fatalf/2/0 Field/1/1 FieldAlign/0/1 FieldByIndex/1/1 FieldByName/1/2 FieldByNameFunc/1/2
Fields/0/1 Flag/1/1 Flush/0/0 Flush/0/1 FlushError/0/1 Format/2/0 Framer/0/1 Generate/2/1 GenerateKey/0/2
GenerateKey/1/2 Get/0/1 Get/1/2 GetClientConn/2/2 Getenv/1/0 Glob/1/2 Gname/0/2 GoString/0/1 GobDecode/1/1 GobEncode/0/2
HTTP2Config/0/1 Handle/2/1 HandshakeContext/1/1 HasNextResultSet/0/1 Hash/2/0 HashFunc/0/1 Header/0/1
HeaderBlockFragment/0/1 HeaderEncoder/0/2 HeadersEnded/0/1 Helper/0/0 Hijack/0/3 ID/0/1 Id/0/1 IdleConnTimeout/0/1
IdleTimeout/0/1 Implements/1/1 Import/1/2 ImportFrom/3/2 ImportPath/0/1 In/1/1 InFlight/0/1 Info/0/2
InitRuntimeCoverage/0/3 Ins/0/1 Int63/0/1 Is/1/1 IsBoolFlag/0/1 IsDir/0/1 IsHTTP2NoCachedConnError/0/0 IsOnCurve/2/1
IsValid/0/1 IsVariadic/0/1 IsZero/0/1 JSONOptions/1/0 KEM/0/1 Key/0/1 Kind/0/1 Label/1/1 LastInsertId/0/2 Len/0/1
Less/2/1 Level/0/1 ListenErrHook/1/0 LocString/0/1 LocalAddr/0/1 Lock/0/0 Log/1/0 LogValue/0/1 Logf/2/0 Lstat/1/2 M/0/0
MarkDead/1/0 Marker/0/1 Marshal/1/1 MarshalBinary/0/2 MarshalJSON/0/2 MarshalJSONTo/1/1 MarshalText/0/2 MarshalXML/2/1
MarshalXMLAttr/1/2 MatchString/2/2 MaxHeaderBytes/0/1 MaxHeaderListSize/0/1 MaxHeaderValueCount/0/1
MaxResponseHeaderBytes/0/1 Method/1/1 MethodByName/1/2 Methods/0/1 ModTime/0/1 Mode/0/1 ModulePath/0/1 Name/0/1
Network/0/1 NewCBCDecrypter/1/1 NewCBCEncrypter/1/1 NewCTR/1/1 NewClientConn/2/2 NewGCM/2/2 NewPrivateKey/1/2
NewPublicKey/1/2 Next/0/2 Next/1/1 Next/2/2 NextResultSet/0/1 NextRow/0/1 NonceSize/0/1 NumField/0/1 NumIn/0/1
NumInput/0/1 NumMethod/0/1 NumOut/0/1 Obj/0/1 Offsetsof/1/1 Opaque/0/1 Open/1/0 Open/1/2 Open/4/2 OpenConnector/1/2
OpenStream/2/0 Options/0/1 Out/1/1 Output/0/1 Outs/0/1 OverflowComplex/1/1 OverflowFloat/1/1 OverflowInt/1/1
OverflowUint/1/1 Overhead/0/1 Params/0/1 Parent/0/1 Peek/1/2 Ping/1/1 Pkg/0/1 PkgPath/0/1 PollFD/0/1 Pop/0/1 Pop/0/2
Pos/0/1 Position/0/1 Precision/0/2 Prepare/1/2 PrepareContext/2/2 Public/0/1 PublicKey/0/1 PublicSuffix/1/1 Push/1/0
Push/2/1 Put/1/0 Put/2/0 PutUint16/2/0 PutUint32/2/0 PutUint64/2/0 Quantize/2/1 Query/1/2 Query/2/2 QueryContext/2/2
QueryContext/3/2 RGBA/0/4 RGBA64At/2/1 Raw/0/1 Read/1/0 Read/1/1 Read/1/2 ReadAt/2/2 ReadByte/0/2 ReadCorpus/2/2
ReadDir/1/2 ReadFile/1/2 ReadFrom/1/2 ReadFrom/1/3 ReadLink/1/2 ReadRequestBody/1/1 ReadRequestHeader/1/1
ReadResponseBody/1/1 ReadResponseHeader/1/1 ReadRune/0/3 ReadTimeout/0/1 Readdir/1/2 Reg/0/2 Registered/1/0 Release/0/0
RemoteAddr/0/1 Replace/1/1 Reserve/0/1 Reset/0/0 Reset/2/1 ResetCoverage/0/0 ResetSession/1/1 ResponseHeaderTimeout/0/1
Rollback/0/1 RoundTrip/1/2 RoundTripErr/0/1 RowsAffected/0/2 RunFuzzWorker/1/1 RuntimeError/0/0 ScalarBaseMult/1/2
ScalarMult/2/2 ScalarMult/3/2 Scan/1/1 Scan/2/1 ScanColumn/3/1 Seal/4/1 Seed/1/0 Seek/1/0 Seek/2/2 SendPingTimeout/0/1
ServeConnFunc/1/0 ServeHTTP/2/0 Set/1/1 Set/3/0 SetBytes/1/2 SetCookies/2/0 SetDeadline/1/1 SetIV/1/0
SetPanicOnExit0/1/0 SetRGBA64/3/0 SetReadDeadline/1/1 SetWriteDeadline/1/1 Setenv/2/0 ShutdownContext/0/1 Sign/3/2
SignMessage/3/2 Signal/0/0 Size/0/1 Sizeof/1/1 Skip/1/0 SkipNow/0/0 SkipSpace/0/0 Skipf/2/0 Skipped/0/1
SnapshotCoverage/0/0 Span/2/2 Stack/1/1 StackPointer/0/1 Start/1/3 StartCPUProfile/1/1 StartTestLog/1/0 Stat/0/2
Stat/1/0 Stat/1/2 StopCPUProfile/0/0 StopTestLog/0/1 StreamEnded/0/1 String/0/1 Sub/1/2 Sum/1/1 Sum32/0/1 Sum64/0/1
Swap/2/0 Sys/0/1 SyscallConn/0/2 TLSConfig/0/1 TempDir/0/1 Temporary/0/1 Timeout/0/1 Token/0/2 Token/2/2 Transform/3/3
Type/0/1 TypeParams/0/1 Uint16/1/1 Uint32/1/1 Uint64/0/1 Uint64/1/1 Uname/0/2 Underlying/0/1 UnencryptedNetConn/0/1
Unlock/0/0 Unmarshal/1/2 UnmarshalBinary/1/1 UnmarshalCompressed/1/2 UnmarshalJSON/1/1 UnmarshalJSONFrom/1/1
UnmarshalText/1/1 UnmarshalXML/2/1 UnmarshalXMLAttr/1/1 UnreadByte/0/1 UnreadRune/0/1 Unwrap/0/1 Value/0/1 Value/0/2
Value/1/1 Visit/1/1 VisitFuncs/1/1 Width/0/2 WithAttrs/1/1 WithGroup/1/1 Write/1/1 Write/1/2 WriteAt/2/2 WriteByte/1/1
WriteHeader/1/0 WriteProfileTo/3/1 WriteRequest/2/1 WriteResponse/2/1 WriteString/1/2 WriteString/2/2 WriteTimeout/0/1
WriteTo/1/2 WriteTo/2/2 XORKeyStream/2/0
`)
