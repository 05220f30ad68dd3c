//! The functions of LLVM's C interface that the compiler calls, which are looked up when the library is loaded.
//!
//! Each has the signature that `llvm-c/*.h` gives it in every supported version, but an enum is a plain number, and
//! an array that LLVM only reads is `*const`. To use another function, add its line here.

#![allow(non_snake_case, clippy::too_many_arguments)]

use std::ffi::{c_char, c_int, c_uint, c_void};

use libloading::Library;

/// Defines a pointer type for each kind of object.
macro_rules! handles {
    ($($pointer:ident = $object:ident;)*) => {$(
        #[repr(C)]
        pub(super) struct $object([u8; 0]);
        pub(super) type $pointer = *mut $object;
    )*};
}

handles! {
    LLVMAttributeRef = OpaqueAttribute;
    LLVMBasicBlockRef = OpaqueBasicBlock;
    LLVMBuilderRef = OpaqueBuilder;
    LLVMContextRef = OpaqueContext;
    LLVMDiagnosticInfoRef = OpaqueDiagnosticInfo;
    LLVMErrorRef = OpaqueError;
    LLVMMemoryBufferRef = OpaqueMemoryBuffer;
    LLVMMetadataRef = OpaqueMetadata;
    LLVMModuleRef = OpaqueModule;
    LLVMPassBuilderOptionsRef = OpaquePassBuilderOptions;
    LLVMTargetRef = OpaqueTarget;
    LLVMTargetDataRef = OpaqueTargetData;
    LLVMTargetMachineRef = OpaqueTargetMachine;
    LLVMTypeRef = OpaqueType;
    LLVMUseRef = OpaqueUse;
    LLVMValueRef = OpaqueValue;
    LLVMValueMetadataEntriesRef = OpaqueValueMetadataEntries;
}

type DiagnosticHandler = extern "C" fn(LLVMDiagnosticInfoRef, *mut c_void);
type FatalErrorHandler = extern "C" fn(*const c_char);

/// Defines a Rust function for each, which calls what [`bind`] has found.
macro_rules! functions {
    ($(fn $name:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {
        struct Functions {
            $($name: unsafe extern "C" fn($($ty),*) $(-> $result)?,)*
        }

        /// It is written once, before any call. A `OnceLock` would cost each call several more in a build script,
        /// which is not optimised.
        static mut FUNCTIONS: *const Functions = std::ptr::null();

        /// Finds every function, or none.
        ///
        /// # Safety
        ///
        /// The library must be a supported libLLVM that stays loaded, and no other thread may be in this module.
        pub(super) unsafe fn bind(library: &Library) -> Result<(), libloading::Error> {
            // SAFETY: the caller's word.
            unsafe {
                let functions = Functions {
                    $($name: *library.get(stringify!($name))?,)*
                };
                FUNCTIONS = Box::leak(Box::new(functions));
            }
            Ok(())
        }

        $(
            /// # Safety
            ///
            /// The functions must be bound, and the arguments be what LLVM's header asks for.
            #[inline(always)]
            pub(super) unsafe fn $name($($argument: $ty),*) $(-> $result)? {
                // SAFETY: the caller's word.
                unsafe { ((*FUNCTIONS).$name)($($argument),*) }
            }
        )*
    };
}

functions! {
    fn LLVMABISizeOfType(a: LLVMTargetDataRef, b: LLVMTypeRef) -> u64;
    fn LLVMAddAttributeAtIndex(a: LLVMValueRef, b: c_uint, c: LLVMAttributeRef);
    fn LLVMAddCallSiteAttribute(a: LLVMValueRef, b: c_uint, c: LLVMAttributeRef);
    fn LLVMAddFunction(a: LLVMModuleRef, b: *const c_char, c: LLVMTypeRef) -> LLVMValueRef;
    fn LLVMAddGlobalInAddressSpace(a: LLVMModuleRef, b: LLVMTypeRef, c: *const c_char, d: c_uint) -> LLVMValueRef;
    fn LLVMAddIncoming(a: LLVMValueRef, b: *const LLVMValueRef, c: *const LLVMBasicBlockRef, d: c_uint);
    fn LLVMAddModuleFlag(a: LLVMModuleRef, b: c_uint, c: *const c_char, d: usize, e: LLVMMetadataRef);
    fn LLVMAppendBasicBlockInContext(a: LLVMContextRef, b: LLVMValueRef, c: *const c_char) -> LLVMBasicBlockRef;
    fn LLVMAppendModuleInlineAsm(a: LLVMModuleRef, b: *const c_char, c: usize);
    fn LLVMArrayType2(a: LLVMTypeRef, b: u64) -> LLVMTypeRef;
    fn LLVMBasicBlockAsValue(a: LLVMBasicBlockRef) -> LLVMValueRef;
    fn LLVMBlockAddress(a: LLVMValueRef, b: LLVMBasicBlockRef) -> LLVMValueRef;
    fn LLVMBuildAlloca(a: LLVMBuilderRef, b: LLVMTypeRef, c: *const c_char) -> LLVMValueRef;
    fn LLVMBuildBinOp(a: LLVMBuilderRef, b: c_uint, c: LLVMValueRef, d: LLVMValueRef, e: *const c_char) -> LLVMValueRef;
    fn LLVMBuildBr(a: LLVMBuilderRef, b: LLVMBasicBlockRef) -> LLVMValueRef;
    fn LLVMBuildCall2(a: LLVMBuilderRef, b: LLVMTypeRef, c: LLVMValueRef, d: *const LLVMValueRef, e: c_uint, f: *const c_char) -> LLVMValueRef;
    fn LLVMBuildCast(a: LLVMBuilderRef, b: c_uint, c: LLVMValueRef, d: LLVMTypeRef, e: *const c_char) -> LLVMValueRef;
    fn LLVMBuildCondBr(a: LLVMBuilderRef, b: LLVMValueRef, c: LLVMBasicBlockRef, d: LLVMBasicBlockRef) -> LLVMValueRef;
    fn LLVMBuildExtractElement(a: LLVMBuilderRef, b: LLVMValueRef, c: LLVMValueRef, d: *const c_char) -> LLVMValueRef;
    fn LLVMBuildExtractValue(a: LLVMBuilderRef, b: LLVMValueRef, c: c_uint, d: *const c_char) -> LLVMValueRef;
    fn LLVMBuildFCmp(a: LLVMBuilderRef, b: c_uint, c: LLVMValueRef, d: LLVMValueRef, e: *const c_char) -> LLVMValueRef;
    fn LLVMBuildFNeg(a: LLVMBuilderRef, b: LLVMValueRef, c: *const c_char) -> LLVMValueRef;
    fn LLVMBuildFenceSyncScope(a: LLVMBuilderRef, b: c_uint, c: c_uint, d: *const c_char) -> LLVMValueRef;
    fn LLVMBuildFreeze(a: LLVMBuilderRef, b: LLVMValueRef, c: *const c_char) -> LLVMValueRef;
    fn LLVMBuildGEP2(a: LLVMBuilderRef, b: LLVMTypeRef, c: LLVMValueRef, d: *const LLVMValueRef, e: c_uint, f: *const c_char) -> LLVMValueRef;
    fn LLVMBuildGEPWithNoWrapFlags(a: LLVMBuilderRef, b: LLVMTypeRef, c: LLVMValueRef, d: *const LLVMValueRef, e: c_uint, f: *const c_char, g: c_uint) -> LLVMValueRef;
    fn LLVMBuildICmp(a: LLVMBuilderRef, b: c_uint, c: LLVMValueRef, d: LLVMValueRef, e: *const c_char) -> LLVMValueRef;
    fn LLVMBuildInsertElement(a: LLVMBuilderRef, b: LLVMValueRef, c: LLVMValueRef, d: LLVMValueRef, e: *const c_char) -> LLVMValueRef;
    fn LLVMBuildInsertValue(a: LLVMBuilderRef, b: LLVMValueRef, c: LLVMValueRef, d: c_uint, e: *const c_char) -> LLVMValueRef;
    fn LLVMBuildLoad2(a: LLVMBuilderRef, b: LLVMTypeRef, c: LLVMValueRef, d: *const c_char) -> LLVMValueRef;
    fn LLVMBuildPhi(a: LLVMBuilderRef, b: LLVMTypeRef, c: *const c_char) -> LLVMValueRef;
    fn LLVMBuildRet(a: LLVMBuilderRef, b: LLVMValueRef) -> LLVMValueRef;
    fn LLVMBuildRetVoid(a: LLVMBuilderRef) -> LLVMValueRef;
    fn LLVMBuildSelect(a: LLVMBuilderRef, b: LLVMValueRef, c: LLVMValueRef, d: LLVMValueRef, e: *const c_char) -> LLVMValueRef;
    fn LLVMBuildStore(a: LLVMBuilderRef, b: LLVMValueRef, c: LLVMValueRef) -> LLVMValueRef;
    fn LLVMBuildUnreachable(a: LLVMBuilderRef) -> LLVMValueRef;
    fn LLVMCanValueUseFastMathFlags(a: LLVMValueRef) -> c_int;
    fn LLVMCloneModule(a: LLVMModuleRef) -> LLVMModuleRef;
    fn LLVMConstArray2(a: LLVMTypeRef, b: *const LLVMValueRef, c: u64) -> LLVMValueRef;
    fn LLVMConstGEP2(a: LLVMTypeRef, b: LLVMValueRef, c: *const LLVMValueRef, d: c_uint) -> LLVMValueRef;
    fn LLVMConstInt(a: LLVMTypeRef, b: u64, c: c_int) -> LLVMValueRef;
    fn LLVMConstIntGetSExtValue(a: LLVMValueRef) -> i64;
    fn LLVMConstIntGetZExtValue(a: LLVMValueRef) -> u64;
    fn LLVMConstNull(a: LLVMTypeRef) -> LLVMValueRef;
    fn LLVMConstPointerCast(a: LLVMValueRef, b: LLVMTypeRef) -> LLVMValueRef;
    fn LLVMConstReal(a: LLVMTypeRef, b: f64) -> LLVMValueRef;
    fn LLVMConstRealGetDouble(a: LLVMValueRef, b: *mut c_int) -> f64;
    fn LLVMConstStringInContext2(a: LLVMContextRef, b: *const c_char, c: usize, d: c_int) -> LLVMValueRef;
    fn LLVMConstStructInContext(a: LLVMContextRef, b: *const LLVMValueRef, c: c_uint, d: c_int) -> LLVMValueRef;
    fn LLVMContextCreate() -> LLVMContextRef;
    fn LLVMContextDispose(a: LLVMContextRef);
    fn LLVMContextSetDiagnosticHandler(a: LLVMContextRef, b: DiagnosticHandler, c: *mut c_void);
    fn LLVMContextSetDiscardValueNames(a: LLVMContextRef, b: c_int);
    fn LLVMCountParams(a: LLVMValueRef) -> c_uint;
    fn LLVMCountStructElementTypes(a: LLVMTypeRef) -> c_uint;
    fn LLVMCreateBuilderInContext(a: LLVMContextRef) -> LLVMBuilderRef;
    fn LLVMCreateConstantRangeAttribute(a: LLVMContextRef, b: c_uint, c: c_uint, d: *const u64, e: *const u64) -> LLVMAttributeRef;
    fn LLVMCreateEnumAttribute(a: LLVMContextRef, b: c_uint, c: u64) -> LLVMAttributeRef;
    fn LLVMCreateMemoryBufferWithMemoryRangeCopy(a: *const c_char, b: usize, c: *const c_char) -> LLVMMemoryBufferRef;
    fn LLVMCreatePassBuilderOptions() -> LLVMPassBuilderOptionsRef;
    fn LLVMCreateStringAttribute(a: LLVMContextRef, b: *const c_char, c: c_uint, d: *const c_char, e: c_uint) -> LLVMAttributeRef;
    fn LLVMCreateTargetDataLayout(a: LLVMTargetMachineRef) -> LLVMTargetDataRef;
    fn LLVMCreateTargetMachine(a: LLVMTargetRef, b: *const c_char, c: *const c_char, d: *const c_char, e: c_uint, f: c_uint, g: c_uint) -> LLVMTargetMachineRef;
    fn LLVMDIBuilderCreateDebugLocation(a: LLVMContextRef, b: c_uint, c: c_uint, d: LLVMMetadataRef, e: LLVMMetadataRef) -> LLVMMetadataRef;
    fn LLVMDILocationGetInlinedAt(a: LLVMMetadataRef) -> LLVMMetadataRef;
    fn LLVMDILocationGetLine(a: LLVMMetadataRef) -> c_uint;
    fn LLVMDILocationGetScope(a: LLVMMetadataRef) -> LLVMMetadataRef;
    fn LLVMDISubprogramGetLine(a: LLVMMetadataRef) -> c_uint;
    fn LLVMDeleteFunction(a: LLVMValueRef);
    fn LLVMDeleteGlobal(a: LLVMValueRef);
    fn LLVMDisposeBuilder(a: LLVMBuilderRef);
    fn LLVMDisposeErrorMessage(a: *mut c_char);
    fn LLVMDisposeMemoryBuffer(a: LLVMMemoryBufferRef);
    fn LLVMDisposeMessage(a: *mut c_char);
    fn LLVMDisposeModule(a: LLVMModuleRef);
    fn LLVMDisposePassBuilderOptions(a: LLVMPassBuilderOptionsRef);
    fn LLVMDisposeTargetData(a: LLVMTargetDataRef);
    fn LLVMDisposeTargetMachine(a: LLVMTargetMachineRef);
    fn LLVMDisposeValueMetadataEntries(a: LLVMValueMetadataEntriesRef);
    fn LLVMDoubleTypeInContext(a: LLVMContextRef) -> LLVMTypeRef;
    fn LLVMFloatTypeInContext(a: LLVMContextRef) -> LLVMTypeRef;
    fn LLVMFunctionType(a: LLVMTypeRef, b: *const LLVMTypeRef, c: c_uint, d: c_int) -> LLVMTypeRef;
    fn LLVMGEPGetNoWrapFlags(a: LLVMValueRef) -> c_uint;
    fn LLVMGetAggregateElement(a: LLVMValueRef, b: c_uint) -> LLVMValueRef;
    fn LLVMGetAlignment(a: LLVMValueRef) -> c_uint;
    fn LLVMGetAllocatedType(a: LLVMValueRef) -> LLVMTypeRef;
    fn LLVMGetArrayLength2(a: LLVMTypeRef) -> u64;
    fn LLVMGetAtomicRMWBinOp(a: LLVMValueRef) -> c_uint;
    fn LLVMGetAtomicSyncScopeID(a: LLVMValueRef) -> c_uint;
    fn LLVMGetBasicBlockParent(a: LLVMBasicBlockRef) -> LLVMValueRef;
    fn LLVMGetBitcodeModuleInContext2(a: LLVMContextRef, b: LLVMMemoryBufferRef, c: *mut LLVMModuleRef) -> c_int;
    fn LLVMGetBufferSize(a: LLVMMemoryBufferRef) -> usize;
    fn LLVMGetBufferStart(a: LLVMMemoryBufferRef) -> *const c_char;
    fn LLVMGetCalledFunctionType(a: LLVMValueRef) -> LLVMTypeRef;
    fn LLVMGetCalledValue(a: LLVMValueRef) -> LLVMValueRef;
    fn LLVMGetCmpXchgFailureOrdering(a: LLVMValueRef) -> c_uint;
    fn LLVMGetCmpXchgSuccessOrdering(a: LLVMValueRef) -> c_uint;
    fn LLVMGetConstOpcode(a: LLVMValueRef) -> c_uint;
    fn LLVMGetDataLayoutStr(a: LLVMModuleRef) -> *const c_char;
    fn LLVMGetDiagInfoDescription(a: LLVMDiagnosticInfoRef) -> *mut c_char;
    fn LLVMGetDiagInfoSeverity(a: LLVMDiagnosticInfoRef) -> c_uint;
    fn LLVMGetElementType(a: LLVMTypeRef) -> LLVMTypeRef;
    fn LLVMGetEnumAttributeAtIndex(a: LLVMValueRef, b: c_uint, c: c_uint) -> LLVMAttributeRef;
    fn LLVMGetEnumAttributeKindForName(a: *const c_char, b: usize) -> c_uint;
    fn LLVMGetErrorMessage(a: LLVMErrorRef) -> *mut c_char;
    fn LLVMGetFCmpPredicate(a: LLVMValueRef) -> c_uint;
    fn LLVMGetFastMathFlags(a: LLVMValueRef) -> c_uint;
    fn LLVMGetFirstBasicBlock(a: LLVMValueRef) -> LLVMBasicBlockRef;
    fn LLVMGetFirstFunction(a: LLVMModuleRef) -> LLVMValueRef;
    fn LLVMGetFirstGlobal(a: LLVMModuleRef) -> LLVMValueRef;
    fn LLVMGetFirstInstruction(a: LLVMBasicBlockRef) -> LLVMValueRef;
    fn LLVMGetFirstParam(a: LLVMValueRef) -> LLVMValueRef;
    fn LLVMGetFirstUse(a: LLVMValueRef) -> LLVMUseRef;
    fn LLVMGetFunctionCallConv(a: LLVMValueRef) -> c_uint;
    fn LLVMGetGEPSourceElementType(a: LLVMValueRef) -> LLVMTypeRef;
    fn LLVMGetGlobalParent(a: LLVMValueRef) -> LLVMModuleRef;
    fn LLVMGetICmpPredicate(a: LLVMValueRef) -> c_uint;
    fn LLVMGetIncomingBlock(a: LLVMValueRef, b: c_uint) -> LLVMBasicBlockRef;
    fn LLVMGetInitializer(a: LLVMValueRef) -> LLVMValueRef;
    fn LLVMGetInlineAsm(a: LLVMTypeRef, b: *const c_char, c: usize, d: *const c_char, e: usize, f: c_int, g: c_int, h: c_uint, i: c_int) -> LLVMValueRef;
    fn LLVMGetInsertBlock(a: LLVMBuilderRef) -> LLVMBasicBlockRef;
    fn LLVMGetInstructionOpcode(a: LLVMValueRef) -> c_uint;
    fn LLVMGetInstructionParent(a: LLVMValueRef) -> LLVMBasicBlockRef;
    fn LLVMGetIntTypeWidth(a: LLVMTypeRef) -> c_uint;
    fn LLVMGetIntrinsicDeclaration(a: LLVMModuleRef, b: c_uint, c: *const LLVMTypeRef, d: usize) -> LLVMValueRef;
    fn LLVMGetIntrinsicID(a: LLVMValueRef) -> c_uint;
    fn LLVMGetIsDisjoint(a: LLVMValueRef) -> c_int;
    fn LLVMGetLastInstruction(a: LLVMBasicBlockRef) -> LLVMValueRef;
    fn LLVMGetLinkage(a: LLVMValueRef) -> c_uint;
    fn LLVMGetMDKindIDInContext(a: LLVMContextRef, b: *const c_char, c: c_uint) -> c_uint;
    fn LLVMGetMDNodeNumOperands(a: LLVMValueRef) -> c_uint;
    fn LLVMGetMDString(a: LLVMValueRef, b: *mut c_uint) -> *const c_char;
    fn LLVMGetMetadata(a: LLVMValueRef, b: c_uint) -> LLVMValueRef;
    fn LLVMGetMetadataKind(a: LLVMMetadataRef) -> c_uint;
    fn LLVMGetModuleDataLayout(a: LLVMModuleRef) -> LLVMTargetDataRef;
    fn LLVMGetModuleFlag(a: LLVMModuleRef, b: *const c_char, c: usize) -> LLVMMetadataRef;
    fn LLVMGetNNeg(a: LLVMValueRef) -> c_int;
    fn LLVMGetNUW(a: LLVMValueRef) -> c_int;
    fn LLVMGetNamedFunctionWithLength(a: LLVMModuleRef, b: *const c_char, c: usize) -> LLVMValueRef;
    fn LLVMGetNamedGlobalAlias(a: LLVMModuleRef, b: *const c_char, c: usize) -> LLVMValueRef;
    fn LLVMGetNamedGlobalWithLength(a: LLVMModuleRef, b: *const c_char, c: usize) -> LLVMValueRef;
    fn LLVMGetNextBasicBlock(a: LLVMBasicBlockRef) -> LLVMBasicBlockRef;
    fn LLVMGetNextFunction(a: LLVMValueRef) -> LLVMValueRef;
    fn LLVMGetNextGlobal(a: LLVMValueRef) -> LLVMValueRef;
    fn LLVMGetNextInstruction(a: LLVMValueRef) -> LLVMValueRef;
    fn LLVMGetNextUse(a: LLVMUseRef) -> LLVMUseRef;
    fn LLVMGetNumOperands(a: LLVMValueRef) -> c_int;
    fn LLVMGetNumSuccessors(a: LLVMValueRef) -> c_uint;
    fn LLVMGetOperand(a: LLVMValueRef, b: c_uint) -> LLVMValueRef;
    fn LLVMGetOrdering(a: LLVMValueRef) -> c_uint;
    fn LLVMGetParam(a: LLVMValueRef, b: c_uint) -> LLVMValueRef;
    fn LLVMGetPointerAddressSpace(a: LLVMTypeRef) -> c_uint;
    fn LLVMGetPoison(a: LLVMTypeRef) -> LLVMValueRef;
    fn LLVMGetPreviousInstruction(a: LLVMValueRef) -> LLVMValueRef;
    fn LLVMGetSection(a: LLVMValueRef) -> *const c_char;
    fn LLVMGetStringAttributeAtIndex(a: LLVMValueRef, b: c_uint, c: *const c_char, d: c_uint) -> LLVMAttributeRef;
    fn LLVMGetSubprogram(a: LLVMValueRef) -> LLVMMetadataRef;
    fn LLVMGetSuccessor(a: LLVMValueRef, b: c_uint) -> LLVMBasicBlockRef;
    fn LLVMGetSwitchCaseValue(a: LLVMValueRef, b: c_uint) -> LLVMValueRef;
    fn LLVMGetSyncScopeID(a: LLVMContextRef, b: *const c_char, c: usize) -> c_uint;
    fn LLVMGetTarget(a: LLVMModuleRef) -> *const c_char;
    fn LLVMGetTargetFromTriple(a: *const c_char, b: *mut LLVMTargetRef, c: *mut *mut c_char) -> c_int;
    fn LLVMGetTargetMachineTriple(a: LLVMTargetMachineRef) -> *mut c_char;
    fn LLVMGetTypeContext(a: LLVMTypeRef) -> LLVMContextRef;
    fn LLVMGetTypeKind(a: LLVMTypeRef) -> c_uint;
    fn LLVMGetUndef(a: LLVMTypeRef) -> LLVMValueRef;
    fn LLVMGetUnnamedAddress(a: LLVMValueRef) -> c_uint;
    fn LLVMGetUser(a: LLVMUseRef) -> LLVMValueRef;
    fn LLVMGetValueName2(a: LLVMValueRef, b: *mut usize) -> *const c_char;
    fn LLVMGetVectorSize(a: LLVMTypeRef) -> c_uint;
    fn LLVMGetVisibility(a: LLVMValueRef) -> c_uint;
    fn LLVMGetVolatile(a: LLVMValueRef) -> c_int;
    fn LLVMGlobalCopyAllMetadata(a: LLVMValueRef, b: *mut usize) -> LLVMValueMetadataEntriesRef;
    fn LLVMGlobalEraseMetadata(a: LLVMValueRef, b: c_uint);
    fn LLVMGlobalGetValueType(a: LLVMValueRef) -> LLVMTypeRef;
    fn LLVMInitializeAMDGPUAsmParser();
    fn LLVMInitializeAMDGPUAsmPrinter();
    fn LLVMInitializeAMDGPUTarget();
    fn LLVMInitializeAMDGPUTargetInfo();
    fn LLVMInitializeAMDGPUTargetMC();
    fn LLVMInitializeNVPTXAsmPrinter();
    fn LLVMInitializeNVPTXTarget();
    fn LLVMInitializeNVPTXTargetInfo();
    fn LLVMInitializeNVPTXTargetMC();
    fn LLVMInsertBasicBlockInContext(a: LLVMContextRef, b: LLVMBasicBlockRef, c: *const c_char) -> LLVMBasicBlockRef;
    fn LLVMInsertIntoBuilder(a: LLVMBuilderRef, b: LLVMValueRef);
    fn LLVMInstallFatalErrorHandler(a: FatalErrorHandler);
    fn LLVMInstructionClone(a: LLVMValueRef) -> LLVMValueRef;
    fn LLVMInstructionEraseFromParent(a: LLVMValueRef);
    fn LLVMInstructionGetDebugLoc(a: LLVMValueRef) -> LLVMMetadataRef;
    fn LLVMInstructionRemoveFromParent(a: LLVMValueRef);
    fn LLVMInstructionSetDebugLoc(a: LLVMValueRef, b: LLVMMetadataRef);
    fn LLVMIntTypeInContext(a: LLVMContextRef, b: c_uint) -> LLVMTypeRef;
    fn LLVMIntrinsicIsOverloaded(a: c_uint) -> c_int;
    fn LLVMIsAAllocaInst(a: LLVMValueRef) -> LLVMValueRef;
    fn LLVMIsAArgument(a: LLVMValueRef) -> LLVMValueRef;
    fn LLVMIsACallInst(a: LLVMValueRef) -> LLVMValueRef;
    fn LLVMIsAConstant(a: LLVMValueRef) -> LLVMValueRef;
    fn LLVMIsAConstantExpr(a: LLVMValueRef) -> LLVMValueRef;
    fn LLVMIsAConstantFP(a: LLVMValueRef) -> LLVMValueRef;
    fn LLVMIsAConstantInt(a: LLVMValueRef) -> LLVMValueRef;
    fn LLVMIsAConstantPointerNull(a: LLVMValueRef) -> LLVMValueRef;
    fn LLVMIsAFunction(a: LLVMValueRef) -> LLVMValueRef;
    fn LLVMIsAGlobalValue(a: LLVMValueRef) -> LLVMValueRef;
    fn LLVMIsAGlobalVariable(a: LLVMValueRef) -> LLVMValueRef;
    fn LLVMIsAInlineAsm(a: LLVMValueRef) -> LLVMValueRef;
    fn LLVMIsAInstruction(a: LLVMValueRef) -> LLVMValueRef;
    fn LLVMIsATerminatorInst(a: LLVMValueRef) -> LLVMValueRef;
    fn LLVMIsAUser(a: LLVMValueRef) -> LLVMValueRef;
    fn LLVMIsAtomicSingleThread(a: LLVMValueRef) -> c_int;
    fn LLVMIsDeclaration(a: LLVMValueRef) -> c_int;
    fn LLVMIsGlobalConstant(a: LLVMValueRef) -> c_int;
    fn LLVMIsInBounds(a: LLVMValueRef) -> c_int;
    fn LLVMLinkModules2(a: LLVMModuleRef, b: LLVMModuleRef) -> c_int;
    fn LLVMLookupIntrinsicID(a: *const c_char, b: usize) -> c_uint;
    fn LLVMMDNodeInContext2(a: LLVMContextRef, b: *const LLVMMetadataRef, c: usize) -> LLVMMetadataRef;
    fn LLVMMDStringInContext2(a: LLVMContextRef, b: *const c_char, c: usize) -> LLVMMetadataRef;
    fn LLVMMetadataAsValue(a: LLVMContextRef, b: LLVMMetadataRef) -> LLVMValueRef;
    fn LLVMMetadataReplaceAllUsesWith(a: LLVMMetadataRef, b: LLVMMetadataRef);
    fn LLVMModuleCreateWithNameInContext(a: *const c_char, b: LLVMContextRef) -> LLVMModuleRef;
    fn LLVMOffsetOfElement(a: LLVMTargetDataRef, b: LLVMTypeRef, c: c_uint) -> u64;
    fn LLVMParseCommandLineOptions(a: c_int, b: *const *const c_char, c: *const c_char);
    fn LLVMParseIRInContext2(a: LLVMContextRef, b: LLVMMemoryBufferRef, c: *mut LLVMModuleRef, d: *mut *mut c_char) -> c_int;
    fn LLVMPassBuilderOptionsSetLoopUnrolling(a: LLVMPassBuilderOptionsRef, b: c_int);
    fn LLVMPassBuilderOptionsSetSLPVectorization(a: LLVMPassBuilderOptionsRef, b: c_int);
    fn LLVMPointerTypeInContext(a: LLVMContextRef, b: c_uint) -> LLVMTypeRef;
    fn LLVMPositionBuilderAtEnd(a: LLVMBuilderRef, b: LLVMBasicBlockRef);
    fn LLVMPositionBuilderBefore(a: LLVMBuilderRef, b: LLVMValueRef);
    fn LLVMPrintModuleToString(a: LLVMModuleRef) -> *mut c_char;
    fn LLVMPrintValueToString(a: LLVMValueRef) -> *mut c_char;
    fn LLVMRemoveCallSiteEnumAttribute(a: LLVMValueRef, b: c_uint, c: c_uint);
    fn LLVMRemoveCallSiteStringAttribute(a: LLVMValueRef, b: c_uint, c: *const c_char, d: c_uint);
    fn LLVMRemoveEnumAttributeAtIndex(a: LLVMValueRef, b: c_uint, c: c_uint);
    fn LLVMRemoveStringAttributeAtIndex(a: LLVMValueRef, b: c_uint, c: *const c_char, d: c_uint);
    fn LLVMReplaceAllUsesWith(a: LLVMValueRef, b: LLVMValueRef);
    fn LLVMRunPasses(a: LLVMModuleRef, b: *const c_char, c: LLVMTargetMachineRef, d: LLVMPassBuilderOptionsRef) -> LLVMErrorRef;
    fn LLVMRunPassesOnFunction(a: LLVMValueRef, b: *const c_char, c: LLVMTargetMachineRef, d: LLVMPassBuilderOptionsRef) -> LLVMErrorRef;
    fn LLVMSetAlignment(a: LLVMValueRef, b: c_uint);
    fn LLVMSetCurrentDebugLocation2(a: LLVMBuilderRef, b: LLVMMetadataRef);
    fn LLVMSetDataLayout(a: LLVMModuleRef, b: *const c_char);
    fn LLVMSetExternallyInitialized(a: LLVMValueRef, b: c_int);
    fn LLVMSetFastMathFlags(a: LLVMValueRef, b: c_uint);
    fn LLVMSetGlobalConstant(a: LLVMValueRef, b: c_int);
    fn LLVMSetInitializer(a: LLVMValueRef, b: LLVMValueRef);
    fn LLVMSetLinkage(a: LLVMValueRef, b: c_uint);
    fn LLVMSetMetadata(a: LLVMValueRef, b: c_uint, c: LLVMValueRef);
    fn LLVMSetModuleDataLayout(a: LLVMModuleRef, b: LLVMTargetDataRef);
    fn LLVMSetNSW(a: LLVMValueRef, b: c_int);
    fn LLVMSetNUW(a: LLVMValueRef, b: c_int);
    fn LLVMSetOperand(a: LLVMValueRef, b: c_uint, c: LLVMValueRef);
    fn LLVMSetOrdering(a: LLVMValueRef, b: c_uint);
    fn LLVMSetSuccessor(a: LLVMValueRef, b: c_uint, c: LLVMBasicBlockRef);
    fn LLVMSetTarget(a: LLVMModuleRef, b: *const c_char);
    fn LLVMSetTargetMachineAsmVerbosity(a: LLVMTargetMachineRef, b: c_int);
    fn LLVMSetUnnamedAddress(a: LLVMValueRef, b: c_uint);
    fn LLVMSetValueName2(a: LLVMValueRef, b: *const c_char, c: usize);
    fn LLVMSetVisibility(a: LLVMValueRef, b: c_uint);
    fn LLVMStripModuleDebugInfo(a: LLVMModuleRef) -> c_int;
    fn LLVMStructGetTypeAtIndex(a: LLVMTypeRef, b: c_uint) -> LLVMTypeRef;
    fn LLVMStructTypeInContext(a: LLVMContextRef, b: *const LLVMTypeRef, c: c_uint, d: c_int) -> LLVMTypeRef;
    fn LLVMTargetMachineEmitToMemoryBuffer(a: LLVMTargetMachineRef, b: LLVMModuleRef, c: c_uint, d: *mut *mut c_char, e: *mut LLVMMemoryBufferRef) -> c_int;
    fn LLVMTemporaryMDNode(a: LLVMContextRef, b: *const LLVMMetadataRef, c: usize) -> LLVMMetadataRef;
    fn LLVMTypeIsSized(a: LLVMTypeRef) -> c_int;
    fn LLVMTypeOf(a: LLVMValueRef) -> LLVMTypeRef;
    fn LLVMValueAsMetadata(a: LLVMValueRef) -> LLVMMetadataRef;
    fn LLVMValueMetadataEntriesGetKind(a: LLVMValueMetadataEntriesRef, b: c_uint) -> c_uint;
    fn LLVMValueMetadataEntriesGetMetadata(a: LLVMValueMetadataEntriesRef, b: c_uint) -> LLVMMetadataRef;
    fn LLVMVectorType(a: LLVMTypeRef, b: c_uint) -> LLVMTypeRef;
    fn LLVMVerifyModule(a: LLVMModuleRef, b: c_uint, c: *mut *mut c_char) -> c_int;
    fn LLVMVoidTypeInContext(a: LLVMContextRef) -> LLVMTypeRef;
    fn LLVMWriteBitcodeToMemoryBuffer(a: LLVMModuleRef) -> LLVMMemoryBufferRef;
}
